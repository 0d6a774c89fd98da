package view

import (
	"cmp"

	"belay/agent/events"
	"belay/internal/screen"
	"belay/privacy"
)

// Pill returns the privacy mode as a word and a colour.
func Pill(mode privacy.Mode) screen.Text {
	colour := map[privacy.Mode]screen.Style{privacy.Strict: screen.Green, privacy.Balanced: screen.Yellow, privacy.Off: screen.Red}[mode]
	return screen.Escape(" " + mode.String() + " ").Styled(colour | screen.Reverse | screen.Bold)
}

// Backend returns who answers, and where.
func Backend(s events.Destination) screen.Text {
	return screen.Join(screen.Escape(cmp.Or(s.Model, s.Backend)).Truncate(24), screen.Fixed(" ("), Whereabouts(s), screen.Fixed(")"))
}

// Whereabouts says whether the chat leaves this machine.
func Whereabouts(s events.Destination) screen.Text {
	switch {
	case s.NoModel:
		return screen.Fixed("no model")
	case s.Local:
		return screen.Fixed("local")
	}
	return screen.Fixed("remote").Styled(screen.Yellow)
}
