// Package lazyregexp compiles a package's regular expressions when they are first used. Compiling all of belay's at the start
// would take a fifth of the time to the first frame, and most runs need few of them.
package lazyregexp

import (
	"regexp"
	"sync"
	"testing"
)

// New is regexp.MustCompile for a package-level variable. In a test it compiles at once, so that a faulty pattern is found.
func New(pattern string) func() *regexp.Regexp {
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
	if testing.Testing() {
		compiled()
	}
	return compiled
}
