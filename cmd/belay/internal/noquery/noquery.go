// Package noquery keeps Bubble Tea from asking the terminal for its background colour. Bubble Tea asks in its init
// function, before main, and waits five seconds if nothing answers. It does not ask a terminal called "dumb", so this
// package sets TERM to that until Restore.
//
// Go initialises the packages whose imports are ready in the order of their paths, so this package must import nothing but
// os to come before Bubble Tea. For the same reason it cannot be part of package main, which is initialised last.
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
