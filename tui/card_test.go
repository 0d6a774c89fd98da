package tui

import (
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"belay/agent/events"
	"belay/internal/store"
	"belay/tui/internal/card"
	"belay/tui/internal/keyboard"
	"belay/tui/internal/ui"
	"belay/tui/internal/ui/uitest"
)

const (
	ms      = time.Millisecond
	secret  = "order-for-alice" // what the model gets only if the card is approved
	refused = "not authorised"
)

func readCall() string { return calls("exchange_get", map[string]any{"id": 1}) }

func sendCall(content string) string {
	return calls("http1_request",
		map[string]any{"content": content, "targetHostname": "shop.example", "targetPort": 443, "usesHttps": true})
}

// withCard runs script from the moment that a card appears. The model goes on with more.
func withCard(t *testing.T, script func(*session), more ...string) {
	t.Helper()
	play(t, append([]string{readCall()}, more...), func(s *session) {
		s.capture("/orders/1", "200 OK\r\n\r\n"+secret)
		s.enter("look")
		s.shows("╭ Read #1 ", "#1 is GET")
		script(s)
	})
}

// answer reads the card, and types a letter and Enter.
func (s *session) answer(letter string) {
	s.wait(card.TimeToRead)
	s.write(letter)
	s.press(tea.KeyEnter)
}

// editRequest answers the card with e, and plays the editor that returns text.
func (s *session) editRequest(text string) {
	s.wait(card.TimeToRead)
	s.write("e")
	s.cards.RecordInput(keyboard.Burst{Keys: []tea.KeyMsg{{Type: tea.KeyEnter}}, At: time.Now()})
	intent, _ := s.cards.Enter(s.state())
	edit := uitest.Only[ui.EditText](s.t, intent)
	s.send(ui.ClearDraft{})
	s.send(s.backFromEditor(edit, text, nil))
}

func (s *session) stillWaits(draft string) {
	s.t.Helper()
	s.wait(time.Minute)
	s.shows("╭", "!✓ sent", "!· denied")
	s.modelGot(1)
	s.draftIs(draft)
}

func TestWhatEachAnswerCovers(t *testing.T) {
	t.Parallel()
	for key, c := range map[string]struct {
		requests    int
		sent, shown string
	}{
		"y": {2, secret, "╭ Read #1 "}, "n": {2, "!" + secret, "╭ Read #1 "},
		"a": {3, "!" + refused, "Done."}, "d": {3, "!" + secret, "Done."},
	} {
		withCard(t, func(s *session) {
			s.answer(key)
			s.modelGot(c.requests, c.sent)
			s.shows(c.shown)
		}, readCall())
	}
}

func TestEscAndCtrlCDeny(t *testing.T) {
	t.Parallel()
	for _, key := range []tea.KeyType{tea.KeyEsc, tea.KeyCtrlC} {
		withCard(t, func(s *session) {
			s.wait(time.Second)
			s.write("y") // with no Enter
			s.press(key)
			s.wait(time.Second)
			s.shows("✗ read #1 · denied", "stopped", "!╭")
			s.enter("ou there?")
			s.modelGot(2, refused, "!"+secret, "you there?")
			if s.quit {
				s.t.Error("belay quit")
			}
		})
	}
}

func TestClearDeniesAndDropsGrants(t *testing.T) {
	t.Parallel()
	withCard(t, func(s *session) {
		s.enter("/clear")
		s.answer("y")
		s.shows("!Read #1", "!exchange_get", "!stopped")
		s.enter("ou again")
		s.modelGot(2, `!"look"`, "!"+secret)
		s.answer("a")
		s.modelGot(3, secret)
		s.enter("/clear")
		s.enter("once more")
		s.modelGot(4, "!"+secret)
		s.shows("╭ Read #1 ")
	}, readCall(), says("Read."), readCall())
}

func TestQuittingDenies(t *testing.T) {
	t.Parallel()
	withCard(t, func(s *session) {
		s.enter("/quit")
		if !s.quit {
			s.t.Fatal("belay did not quit")
		}
		chat := s.saved.Chat()
		s.end()
		if err := chat.Turn(s.t.Context(), "what happened?", nil, func(events.Event) {}); err != nil {
			s.t.Fatal(err)
		}
		s.modelGot(2, refused, "!"+secret)
	})
}

func TestACardThatAsksEveryTimeTakesNoStandingAnswer(t *testing.T) {
	t.Parallel()
	send := sendCall("GET /orders/2 HTTP/1.1\r\nHost: shop.example\r\n\r\n")
	play(t, []string{send, send}, func(s *session) {
		s.enter("/unsafe on")
		s.enter("try it")
		s.shows("╭ Send 1 request", "https://shop.example", "GET /orders/2 HTTP/1.1", "!for this chat")
		for _, key := range []string{"a", "d"} {
			s.answer(key)
			s.stillWaits(key)
			s.press(tea.KeyBackspace)
		}
		s.answer("n")
		s.modelGot(2, refused)
		s.shows("· denied", "╭ Send 1 request")
	})
}

func TestARequestCardShowsWhatChangedAndTakesAPin(t *testing.T) {
	t.Parallel()
	replay := calls("exchange_replay",
		map[string]any{"id": 1, "path": "/orders/2", "headers": map[string]any{"Content-Length": "9"}})
	play(t, []string{replay}, func(s *session) {
		s.capture("/orders/1", "200 OK\r\n\r\n")
		s.enter("/unsafe on")
		s.enter("go")
		s.shows("- GET /orders/1 ", "+ GET /orders/2 ", "as in #1", "!Host:", "Content-Length from 9 to 0")
		s.answer("v")
		s.shows("Host: shop.example", "!/orders/1 HTTP", "v less")
		s.answer("p")
		s.shows("+ Content-Length: 9", "pinned", "p repair", "!· denied")
		s.editRequest("GET /orders/3 HTTP/1.1\nHost: shop.example\n\n")
		s.wait(ms)
		s.shows("you edited", "+ GET /orders/3 ")
		s.modelGot(1)
	})
}

func TestABatchCardListsEveryRequest(t *testing.T) {
	t.Parallel()
	replay := calls("exchange_replay", map[string]any{"id": 1, "path": "/orders/{{value}}", "values": []int{7, 8, 9}})
	play(t, []string{replay}, func(s *session) {
		s.capture("/orders/1", "200 OK\r\n\r\n")
		s.enter("/unsafe on")
		s.enter("go")
		s.shows("Send 3 requests", "to https://shop.example:443", "+ GET /orders/7 ", "Request 1, with 7:", "2 + GET /orders/8 ",
			"3 + GET /orders/9 ", "5 a second", "!e edit")
	})
}

func TestTheKeyAndTheCommandPutAPlanOnOneCard(t *testing.T) {
	t.Parallel()
	play(t, nil, func(s *session) {
		s.capture("/orders/5", "200 OK\r\n\r\n")
		s.enter("/check")
		s.shows("name an exchange or a filter")
		s.press(tea.KeyCtrlU)
		s.enter("/check 1")
		s.shows("unsafe", "!╭")
		s.enter("/unsafe on")
		s.enter("/check 1")
		s.shows("needs a scope", "!╭")

		must(0, s.Store.Properties.Set(s.ctx, store.AddedIncludes, []byte("shop.example\n")))
		s.enter("/check #1 origin")
		s.shows("Check #1 · 2 to 5 requests", "to https://shop.example:443", "5 a second", "checks origin", "up to 3 more",
			"Request 1 is the original:", "!e edit", "!crumb-of-login")
		s.answer("n")
		s.press(tea.KeyTab)
		s.write("t")
		s.shows("to https://shop.example:443", "checks anonymous, ids, reflection", "v list requests")
		s.answer("n")
		if received := s.server.received(); len(received) > 0 {
			t.Errorf("a model was asked: %v", received)
		}
	})
}

func TestALongPlansRequestsAnswerNothingAndGoWithTheirCard(t *testing.T) {
	t.Parallel()
	play(t, nil, func(s *session) {
		plan := events.Offer(events.RunTool, func(a events.Answer) { t.Errorf("the card got the answer %+v", a) })
		plan.Overview = []string{"alice and bob"}
		plan.Requests = []events.Request{{Label: "#1 as bob", Bytes: "GET /a HTTP/1.1\r\nCookie: crumb", Masked: "GET /a HTTP/1.1"}}
		s.send(ui.ShowCard{Card: plan})
		s.shows("alice and bob", "v list requests", "!GET /a")
		s.answer("v")
		s.write("j")
		s.shows("> #1 as bob GET /a", "a card waits")
		s.answer("y")
		s.shows("Cookie: crumb")
		s.press(tea.KeyEsc, tea.KeyEsc)
		s.write("y") // the time to read has started again
		s.press(tea.KeyEnter, tea.KeyBackspace)

		s.answer("v")
		s.send(ui.CloseOwnCard{})
		s.write("hi")
		s.draftIs("hi")
	})
}
