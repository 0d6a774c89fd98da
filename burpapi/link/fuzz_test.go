package link

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
)

// A pasted line gives an address that reads back as it is saved, or an error that quotes nothing of it.
func FuzzLine(f *testing.F) {
	f.Add(" " + Scheme + strings.Repeat("aB", 32) + "@localhost:65535\r\n")
	f.Add(Scheme + strings.Repeat("0", 64) + "@127.0.0.1:65536")
	f.Fuzz(func(t *testing.T, line string) {
		a, err := parseLine(line)
		if err != nil {
			if err.Error() != errBadLine.Error() {
				t.Errorf("the error is %q", err)
			}
			return
		}
		again, err := parseLine(fmt.Sprintf("%s%x@%s\n", Scheme, a.token, a.hostPort()))
		if err != nil || a.port == 0 || !reflect.DeepEqual(again, a) {
			t.Errorf("%+v reads back as %+v, %v", a, again, err)
		}
	})
}
