package tui

import (
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"belay/tui/internal/card"
)

func TestALetterInTheComposerIsTextAtAnySpeed(t *testing.T) {
	t.Parallel()
	for _, pause := range []time.Duration{0, 300 * ms, time.Minute} {
		for _, words := range []string{"you should not", "and", "no", "don't", "really?", "yy", "y"} {
			withCard(t, func(s *session) {
				s.wait(time.Second)
				for _, r := range words {
					s.write(string(r))
					s.wait(pause)
				}
				s.stillWaits(words)
			})
		}
	}
}

func TestALetterAndEnterAnswer(t *testing.T) {
	t.Parallel()
	withCard(t, func(s *session) {
		s.send(tea.WindowSizeMsg{Width: 50, Height: 24})
		s.shows("Type a letter, then Enter", "letter Enter answer")
		s.wait(card.TimeToRead)
		s.write("y")
		s.shows("Enter: approve once")
		s.modelGot(1)
		s.press(tea.KeyEnter)
		s.modelGot(2, secret, `!"y"`)
		s.shows("✓ ", "Done.", "!╭")
		s.draftIs("")
	})
}

func TestALetterAfterTabAnswersAndLeavesTheDraft(t *testing.T) {
	t.Parallel()
	for _, draft := range []string{"", "why"} {
		withCard(t, func(s *session) {
			s.write(draft)
			s.wait(card.TimeToRead)
			s.press(tea.KeyTab, tea.KeyEnter)
			s.shows("Press a letter")
			s.write("y")
			s.modelGot(2, secret)
			s.draftIs(draft)
		})
	}
}

func TestALetterThatCameTooSoonStaysInTheDraft(t *testing.T) {
	t.Parallel()
	for name, early := range map[string]func(*session){
		"the card is new":   func(*session) {},
		"the help hid it":   func(s *session) { s.press(tea.KeyF1); s.wait(time.Minute); s.press(tea.KeyEsc) },
		"the list hid it":   func(s *session) { s.press(tea.KeyF3); s.wait(time.Minute); s.press(tea.KeyEsc) },
		"belay was stopped": func(s *session) { s.press(tea.KeyCtrlZ); s.wait(time.Minute); s.send(tea.ResumeMsg{}) },
		"the pane was tiny": func(s *session) {
			s.send(tea.WindowSizeMsg{Width: 40, Height: 4})
			s.wait(time.Minute)
			s.send(tea.WindowSizeMsg{Width: 100, Height: 40})
		},
		"Tab came with it": func(s *session) { s.wait(400 * ms); s.press(tea.KeyTab) },
	} {
		t.Run(name, func(t *testing.T) {
			withCard(t, func(s *session) {
				early(s)
				s.wait(card.TimeToRead - ms)
				s.write("y")
				s.wait(time.Second)
				s.press(tea.KeyEnter)
				s.shows("too soon")
				s.press(tea.KeyEnter)
				s.stillWaits("y")
				s.press(tea.KeyBackspace)
				s.answer("y")
				s.modelGot(2, secret)
			})
		})
	}
}

func TestALetterBeforeTheCardNeitherAnswersNorWaitsToBeSent(t *testing.T) {
	t.Parallel()
	enter := tea.KeyMsg{Type: tea.KeyEnter}
	play(t, []string{readCall()}, func(s *session) {
		s.capture("/orders/1", "200 OK\r\n\r\n"+secret)
		release := s.hold(typed("look"), enter, typed("y"), enter)
		s.shows("no card waits, so y stays in the draft", "!message waiting")
		release()
		s.wait(time.Second)
		s.press(tea.KeyEnter)
		s.stillWaits("y")
	})
}

func TestAKeyCountsFromWhenItWasRead(t *testing.T) {
	t.Parallel()
	withCard(t, func(s *session) {
		letter := fromKeyboard(typed("y"))
		s.wait(time.Second) // the screen was busy
		s.send(letter)
		s.press(tea.KeyEnter)
		s.stillWaits("y")
	})
}

func TestEnterAndPastesNeverApprove(t *testing.T) {
	t.Parallel()
	enter, tab := tea.KeyMsg{Type: tea.KeyEnter}, tea.KeyMsg{Type: tea.KeyTab}
	for _, c := range []struct {
		input func(*session)
		draft string
	}{
		{func(*session) {}, ""},
		{func(s *session) { s.paste("y") }, "y"},
		{func(s *session) { s.paste("y\r\n") }, "y\n"},
		{func(s *session) { s.together(typed("y"), enter) }, "y"},
		{func(s *session) { s.together(tab, typed("y")) }, "y"},
		{func(s *session) { s.together(typed("enter")) }, "enter"},
		{func(s *session) { s.press(tea.KeyTab); s.paste("y") }, "y"},
		{func(s *session) { s.press(tea.KeyTab); s.together(typed("yes")) }, "yes"},
		{func(s *session) { s.press(tea.KeyTab); s.together(typed("y"), enter) }, "y"},
		{func(s *session) { s.write("y"); s.together(enter, tab) }, "y"},
		{func(s *session) { s.write("y"); s.press(tea.KeyBackspace); s.paste("y") }, "y"},
		{func(s *session) { s.write(" y") }, " y"},
	} {
		withCard(t, func(s *session) {
			s.wait(time.Second)
			c.input(s)
			s.wait(time.Second)
			s.press(tea.KeyEnter)
			s.stillWaits(c.draft)
		})
	}
}

func TestARecalledLetterAnswersNothing(t *testing.T) {
	t.Parallel()
	play(t, []string{readCall()}, func(s *session) {
		s.capture("/orders/1", "200 OK\r\n\r\n"+secret)
		s.enter("y")
		s.wait(time.Second)
		s.write("y")
		s.press(tea.KeyUp, tea.KeyEnter)
		s.stillWaits("y")
	})
}

func TestATabForCompletionStaysInTheDraft(t *testing.T) {
	t.Parallel()
	for word, want := range map[string]string{"@ord": "@1 and", "/mo": "/mode and", "@nowhere": "@nowhereand"} {
		withCard(t, func(s *session) {
			s.wait(time.Second)
			s.write(word)
			s.press(tea.KeyTab)
			s.write("and")
			s.stillWaits(want)
		})
	}
}

func TestACardTakesNoKeysFromAnotherView(t *testing.T) {
	t.Parallel()
	for _, width := range []int{50, 120} {
		for _, keys := range [][]tea.KeyType{{tea.KeyTab, tea.KeyTab}, {tea.KeyF1}} {
			withCard(t, func(s *session) {
				s.send(tea.WindowSizeMsg{Width: width, Height: 24})
				s.press(keys...)
				s.answer("y")
				s.shows("a card waits")
				s.modelGot(1)
			})
		}
	}
}

func TestACardThatIsNotInViewTakesNoAnswer(t *testing.T) {
	t.Parallel()
	withCard(t, func(s *session) {
		s.wait(time.Second)
		s.send(tea.WindowSizeMsg{Width: 40, Height: 4})
		s.answer("y")
		s.send(tea.WindowSizeMsg{Width: 100, Height: 40})
		s.stillWaits("y")
	})
}
