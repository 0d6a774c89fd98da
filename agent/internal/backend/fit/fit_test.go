package fit

import (
	"math/rand/v2"
	"strings"
	"testing"

	"belay/agent/internal/backend"
	"belay/privacy"
)

func message(role backend.Role, size int) backend.Message {
	text := privacy.Fixed("x")
	for len(text.String()) < size {
		text = privacy.Join(text, text)
	}
	return backend.Message{Role: role, Text: privacy.Join(text.Slice(0, size), privacy.Fixed("the end"))}
}

func TestAFittedChatIsValidAndKeepsItsQuestion(t *testing.T) {
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 0))
		var request backend.Request
		for range 1 + r.IntN(6) {
			request.Messages = append(request.Messages, message(backend.User, r.IntN(9000)))
			for range r.IntN(3) {
				request.Messages = append(request.Messages, message(backend.Assistant, 20), message(backend.Result, r.IntN(9000)))
			}
		}
		room, before := 3000+r.IntN(30000), Size(request)
		surplus := Surplus(room, request.Messages)
		messages, cut := Shorten(room, request.Messages[surplus:])
		fitted := backend.Request{Messages: messages}
		if Size(fitted) > room || Size(request) != before || (surplus+cut == 0) != (before <= room) ||
			fitted.Messages[0].Role != backend.User ||
			len(fitted.Messages)+surplus != len(request.Messages) || cut > 0 && Size(fitted) < room-100 {
			t.Fatalf("seed %d: %d bytes of %d for a room of %d; %d messages went", seed, Size(fitted), before, room, surplus)
		}
		for _, m := range fitted.Messages {
			if !strings.HasSuffix(m.Text.String(), "the end") {
				t.Fatalf("seed %d: a message lost its end", seed)
			}
		}
	}
}

func TestTheGaugeLearnsFromTheServer(t *testing.T) {
	var g Gauge
	guessed := g.Room(4096, 0)
	g.Calibrate(2000, 2000)
	counted := g.Room(4096, 0)
	g.RecordOverflow(3000)
	if guessed != 9216 || counted != 3072 || g.Room(0, 0) != 2000 {
		t.Errorf("the room is %d, then %d, then %d", guessed, counted, g.Room(0, 0))
	}
}
