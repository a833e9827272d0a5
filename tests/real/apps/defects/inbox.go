// A race: the message is closed before its slow answer comes.
package main

import (
	"syscall/js"
)

type message struct{ status int }

var open *message

func press(button int) int {
	if button == 1 {
		open = nil
	} else if button == 0 {
		open = &message{}
		js.Global().Call("fetch", "index.html").Call("then", js.FuncOf(func(_ js.Value, args []js.Value) any {
			if HAS_BUG || open != nil {
				open.status = args[0].Get("status").Int()
			}
			return nil
		}))
	}
	return button
}

func main() {
	js.Global().Set("press", js.FuncOf(func(_ js.Value, args []js.Value) any { return press(args[0].Int()) }))
	select {}
}
