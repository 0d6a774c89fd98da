// Package lazy compiles a regular expression when it is first used. Most runs of belay import nothing, and the patterns of
// all formats together would delay each start by a millisecond.
package lazy

import (
	"regexp"
	"sync"
)

// Regexp returns a function that gives the compiled pattern.
func Regexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
