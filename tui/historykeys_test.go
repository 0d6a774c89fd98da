package tui

import (
	"belay/tui/internal/awkward"

	"math/rand/v2"
	"strings"
	"testing"

	tea "github.com/charmbracelet/bubbletea"
)

func TestAnyKeysInTheHistoryLeaveASoundFrame(t *testing.T) {
	for seed := range uint64(6) {
		random := rand.New(rand.NewPCG(seed, 1))
		play(t, nil, func(s *session) {
			for range 150 {
				const letters = "jkgGJKnNxxrozZvmu /1"
				switch pick := random.IntN(len(letters) + 10); {
				case s.inChat():
					s.press(tea.KeyTab)
				case pick < len(letters):
					s.write(letters[pick : pick+1])
				case pick == len(letters):
					s.capture("/"+strings.Map(func(r rune) rune { return max(r, '!') }, awkward.Text(random)), "200 OK\r\n\r\n"+awkward.Text(random))
				default:
					s.press([]tea.KeyType{tea.KeyEnter, tea.KeyEnter, tea.KeyEsc, tea.KeyPgDown, tea.KeyPgUp}[random.IntN(5)])
				}
				s.send(tea.WindowSizeMsg{Width: random.IntN(12), Height: random.IntN(6)})
				s.View()
				s.fits(random, "BALANCED")
				s.shows("!is read again")
			}
		})
	}
}
