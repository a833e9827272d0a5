// A boundary value: one guest is left out, and none may be left.
package main

import (
	"syscall/js"
)

func submit(guests int) int {
	if guests < 1 || (!HAS_BUG && guests == 1) {
		return 0
	}
	return 120 / (guests - 1)
}

func main() {
	js.Global().Set("submit", js.FuncOf(func(_ js.Value, args []js.Value) any { return submit(args[0].Int()) }))
	select {}
}
