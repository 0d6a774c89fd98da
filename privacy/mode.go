package privacy

import (
	"errors"
	"strings"
)

// Mode says how much is hidden. A larger value is looser, so the zero value is harmless.
type Mode int

// The modes. Custom patterns are hidden in all of them.
const (
	Strict   Mode = iota // cookies and credentials are hidden, hosts are aliased
	Balanced             // cookies and credentials are hidden
	Off                  // only custom patterns are hidden
)

var errMode = errors.New("unknown privacy mode; use strict, balanced or off")

// ParseMode reads a mode's name in any letter case.
func ParseMode(s string) (Mode, error) {
	for m := Strict; m <= Off; m++ {
		if strings.EqualFold(strings.TrimSpace(s), m.String()) {
			return m, nil
		}
	}
	return Strict, errMode
}

// String returns the mode's name in capitals.
func (m Mode) String() string {
	switch m {
	case Balanced:
		return "BALANCED"
	case Off:
		return "OFF"
	default:
		return "STRICT"
	}
}
