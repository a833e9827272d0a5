// A magic word.
package main

import (
	"syscall/js"
)

var history []string

func enter(command string) int {
	if command == "rewind" && (HAS_BUG || len(history) > 0) {
		history = history[:len(history)-1]
	}
	return len(history)
}

func main() {
	js.Global().Set("enter", js.FuncOf(func(_ js.Value, args []js.Value) any { return enter(args[0].String()) }))
	select {}
}
