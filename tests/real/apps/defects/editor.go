// An order of two features: undo after the history has been saved away.
package main

import (
	"syscall/js"
)

var edits []int
var depth int

func press(button int) int {
	switch {
	case button == 0:
		edits, depth = append(edits, 1), depth+1
	case button == 1:
		edits = nil
	case button == 2 && depth > 0 && (HAS_BUG || len(edits) > 0):
		edits, depth = edits[:len(edits)-1], depth-1
	}
	return depth
}

func main() {
	js.Global().Set("press", js.FuncOf(func(_ js.Value, args []js.Value) any { return press(args[0].Int()) }))
	select {}
}
