package main

import "syscall/js"

func main() {
	total := 0
	js.Global().Set("counter", map[string]any{
		"add": js.FuncOf(func(_ js.Value, args []js.Value) any {
			total += args[0].Int()
			return total
		}),
		"crash": js.FuncOf(func(js.Value, []js.Value) any {
			panic("the counter is broken")
		}),
	})
	select {}
}
