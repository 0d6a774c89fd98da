// Package noquery keeps Bubble Tea from asking the terminal for its background
// colour. It does that in its init, before main, and waits five seconds if
// nothing answers; it does not ask a terminal called "dumb".
//
// Go starts the packages whose imports are ready in the order of their paths.
// This one must therefore import nothing but os, to come before Bubble Tea.
package noquery

import "os"

var term, hadTerm = os.LookupEnv("TERM")

func init() { _ = os.Setenv("TERM", "dumb") }

// Restore puts TERM back. main calls it first.
func Restore() {
	if hadTerm {
		_ = os.Setenv("TERM", term)
	} else {
		_ = os.Unsetenv("TERM")
	}
}
