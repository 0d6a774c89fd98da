package tui

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	tea "github.com/charmbracelet/bubbletea"

	"belay/internal/screen"
	"belay/tui/internal/awkward"
	"belay/tui/internal/keyboard"
	"belay/tui/internal/ui"
)

func TestRecallKeepsTheDraftAndNoHiddenValue(t *testing.T) {
	t.Parallel()
	play(t, nil, func(s *session) {
		for _, text := range []string{"first\nmessage", "/mode strict", "/HIDE swordfish"} {
			s.enter(text)
		}
		s.enter("/hid swordfish")
		s.press(tea.KeyCtrlU)
		s.write("half")
		s.press(tea.KeyUp)
		s.draftIs("/mode strict")
		s.press(tea.KeyUp, tea.KeyUp)
		s.draftIs("first\nmessage")
		s.press(tea.KeyDown, tea.KeyDown, tea.KeyDown)
		s.draftIs("half")
		s.press(tea.KeyUp, tea.KeyEnter, tea.KeyUp, tea.KeyUp)
		s.draftIs("half")
	})
}

func TestCompletion(t *testing.T) {
	t.Parallel()
	play(t, nil, func(s *session) {
		for _, path := range []string{"/orders/7", "/a(b)?q=\"x", "/orders/8", "/orders/8", "/Cart"} {
			s.capture(path, "200 OK\r\n\r\n")
		}
		for _, c := range [][2]string{
			{"/MO", "/mode "}, {"/mode s", "/mode strict "}, {"/scope r", "/scope reset "}, {"/backend r", "/backend rules "},
			{"/profile b", "/profile bughunter "}, {"/prompt flaws @l", "/prompt flaws @last "},
			{"see @2", "see @2 "}, {"(@cart", "(@5 "}, {"@orders", "@4 "}, {"@get+7/ord", "@1 "}, {`@b)?q="`, "@2 "}, {"@", "@last "},
		} {
			s.write(c[0])
			s.shows("Tab complete")
			s.press(tea.KeyTab)
			s.draftIs(c[1])
			s.press(tea.KeyCtrlU)
		}
		s.write("@orders")
		s.shows("▸ @4 GET /orders/8", "@1 GET /orders/7", "!@3")
		s.press(tea.KeyDown, tea.KeyEnter)
		s.draftIs("@1 ")
		for _, text := range []string{"@nowhere", "me@orders", "/hide @ord", "/api/or"} {
			s.press(tea.KeyCtrlU)
			s.write(text)
			s.press(tea.KeyTab)
			s.shows("History")
			s.press(tea.KeyTab)
			s.draftIs(text)
		}
	})
}

// hold delivers messages and keeps back the work that they start, as if that were slow.
func (s *session) hold(messages ...tea.Msg) (release func()) {
	var work tea.BatchMsg
	for _, msg := range messages {
		_, cmd := s.Update(fromKeyboard(msg))
		work = append(work, cmd)
	}
	return func() { s.send(work) }
}

func TestTabAndEnterWaitForTheBackground(t *testing.T) {
	t.Parallel()
	play(t, nil, func(s *session) {
		s.capture("/orders/7", "200 OK\r\n\r\n")
		s.hold(typed("@ord"), tea.KeyMsg{Type: tea.KeyTab})()
		s.draftIs("@1 ")
		s.hold(keyboard.Burst{Paste: "GET /pasted HTTP/1.1\rHost: shop.example\r\r"}, tea.KeyMsg{Type: tea.KeyEnter})()
		s.modelGot(1, "/orders/7", "/pasted", "@2")
	})
}

func TestAPastedRequestIsAttachedOrText(t *testing.T) {
	t.Parallel()
	const request = "POST /a HTTP/1.1\r\nHost: shop.example\r\nCookie: sid=crumb-of-login\r\nContent-Length: 4\r\n\r\n\t@9\n"
	play(t, nil, func(s *session) {
		s.write("why?")
		s.paste(strings.ReplaceAll(request, "\n", "\r"))
		s.shows("why?[@1 POST /a]")
		if got := string(must(s.Store.Exchanges.Get(s.ctx, 1)).Request); got != request {
			t.Errorf("stored %q", got)
		}
		s.press(tea.KeyEnter)
		s.modelGot(1, "POST /a", "!crumb-of-login")
		s.press(tea.KeyUp, tea.KeyCtrlR)
		s.draftIs("why?" + strings.ReplaceAll(request, "\r\n", "\n"))

		s.send(ui.ClearDraft{})
		s.paste("GET / HTTP/1.1\nAccept: */*\n")
		s.shows("the paste stays text", "Host")
		s.draftIs("GET / HTTP/1.1\nAccept: */*\n")
	})
}

func TestTheSecretsOfAPastedCommandStayHidden(t *testing.T) {
	t.Parallel()
	const command = "curl ^\"https://shop.example/login^\" ^\r  -b ^\"uid=48213; remember=crumb-of-login^\" ^\r" +
		`  --data-raw ^"^{^\^"password^\^":^\^"Pear-tree-17^\^"^}^"`
	play(t, nil, func(s *session) {
		s.paste(command + " -H @headers")
		s.shows("[@1 POST /login]", "left out: the file of --header")
		s.press(tea.KeyEnter)
		s.modelGot(1, "POST /login", "partial request", "!48213", "!crumb-of-login", "!Pear-tree")

		s.paste(strings.ReplaceAll(command, "17", "18") + "\rwhy is this refused?")
		s.shows("the paste stays text", "more than curl commands")
		s.press(tea.KeyEnter)
		s.modelGot(2, "why is this refused?", "!48213", "!crumb-of-login", "!Pear-tree")
	})
}

func TestOnlyTheStartOfAPastedCaptureIsAttached(t *testing.T) {
	t.Parallel()
	play(t, nil, func(s *session) {
		s.paste(strings.Repeat("curl -T a https://shop.example/b\n", 25))
		s.shows("[@1 PUT /b and 19 more]", "25 exchanges are stored", "22 more warnings")
	})
}

func TestImportReadsAFileOrSaysWhyNot(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "my requests")
	if err := os.WriteFile(path, []byte("curl https://shop.example/a"), 0o600); err != nil {
		t.Fatal(err)
	}
	play(t, nil, func(s *session) {
		for _, step := range [][2]string{
			{`"` + path + `"`, "my requests: 1 added"}, {path, "1 already stored"}, {filepath.Dir(path), "not a file"},
		} {
			s.write("/import " + step[0])
			s.press(tea.KeyEnter)
			s.shows(step[1])
		}
	})
}

func TestALargePasteFoldsAndNeverSends(t *testing.T) {
	t.Parallel()
	large := strings.Repeat("a\tb\n", 20_000)
	play(t, nil, func(s *session) {
		s.paste("one\r")
		s.paste(strings.ReplaceAll(large, "\n", "\r"))
		s.paste(strings.Repeat("z", 2000))
		s.shows("[paste: 20,000 lines, 80.0 kB][paste: 1 line, 2.0 kB]")
		s.press(tea.KeyBackspace)
		s.draftIs("one\n" + large)
		s.press(tea.KeyCtrlR)
		s.shows(`a\tb`, "![paste")
		s.draftIs("one\n" + large)
		if received := s.server.received(); len(received) > 0 {
			t.Errorf("a paste sent %.100q", received)
		}
	})
}

func TestMessagesWaitTheirTurn(t *testing.T) {
	t.Parallel()
	enter := tea.KeyMsg{Type: tea.KeyEnter}
	play(t, nil, func(s *session) {
		release := s.hold(typed("first"), enter)
		for _, text := range []string{"second", "third", "fourth"} {
			s.enter(text)
		}
		s.shows("3 messages waiting", "… second")
		s.press(tea.KeyUp)
		s.draftIs("fourth")
		release()
		s.modelGot(3, "second", "third", "!fourth")
		s.shows("!waiting")

		release = s.hold(enter)
		s.enter("fifth")
		s.write("sixth")
		s.press(tea.KeyEsc)
		release()
		s.draftIs("fifth\nsixth")
		s.modelGot(4, "!fifth")
	})
}

func TestWaitingMessagesReturnAfterAFailureOrAClear(t *testing.T) {
	t.Parallel()
	enter := tea.KeyMsg{Type: tea.KeyEnter}
	play(t, nil, func(s *session) {
		s.hold(typed("explain @404 "), enter, typed("and then"), enter)()
		s.draftIs("explain @404 \nand then")
		s.send(ui.ClearDraft{})
		release := s.hold(typed("one"), enter)
		s.enter("two")
		s.enter("/clear")
		release()
		s.draftIs("two")
	})
}

func TestRetryLeavesWaitingMessagesInTheDraft(t *testing.T) {
	t.Parallel()
	enter := tea.KeyMsg{Type: tea.KeyEnter}
	play(t, nil, func(s *session) {
		s.enter("/budget 10")
		s.enter("first")
		s.hold(typed("second"), enter, typed("third"), enter)()
		s.answer("n")
		s.draftIs("second\nthird")
		s.enter("/retry")
		s.draftIs("third")
	})
}

func TestQuickPromptsLeaveTheDraft(t *testing.T) {
	t.Parallel()
	play(t, nil, func(s *session) {
		s.press(tea.KeyTab)
		s.write("ep") // on no row
		s.press(tea.KeyTab)
		s.capture("/orders/7", "200 OK\r\n\r\n")
		s.write("mine")
		for i, c := range [][2]string{{"e", "Explain"}, {"f", "Find flaws"}, {"a", "Give access-control"}, {"w", "Write up"}} {
			s.press(tea.KeyTab)
			s.write(c[0])
			s.modelGot(i+1, "/orders/7", fmt.Sprint("@1 ", c[1]))
		}
		s.draftIs("mine")
	})
}

func TestThePreviewPinsLast(t *testing.T) {
	t.Parallel()
	play(t, nil, func(s *session) {
		s.capture("/shown", "200 OK\r\n\r\n")
		s.write("see @last")
		s.press(tea.KeyCtrlP)
		s.capture("/later", "200 OK\r\n\r\n")
		s.press(tea.KeyEnter)
		s.modelGot(1, "/shown", "!/later")
	})
}

func TestThePreviewPinsLastInAndAfterAFoldedPaste(t *testing.T) {
	t.Parallel()
	lines := strings.Repeat("a line\n", 20)
	for _, c := range []struct {
		pasted, typed string
		chips         int
	}{{lines + "see @last", "", 0}, {lines, "@last", 1}} {
		play(t, nil, func(s *session) {
			s.capture("/shown", "200 OK\r\n\r\n")
			s.paste(c.pasted)
			s.write(c.typed)
			s.press(tea.KeyCtrlP)
			draft := screen.Frame(s.composer.View(s.state(), 100, 30), 100, 30)
			if folded := strings.Count(draft, "[paste:"); folded != c.chips {
				t.Errorf("%d pastes are folded, want %d", folded, c.chips)
			}
			s.capture("/later", "200 OK\r\n\r\n")
			s.press(tea.KeyEnter)
			s.modelGot(1, "/shown", "!/later")
		})
	}
}

func TestOffersChipsAndTheQueueFitAndAreInert(t *testing.T) {
	t.Parallel()
	for seed := range uint64(10) {
		random := rand.New(rand.NewPCG(seed, 1))
		play(t, nil, func(s *session) {
			s.capture("/"+awkward.Text(random), "200 OK\r\n\r\n")
			s.write("@1")
			s.fits(random, "▸ @1 GET")
			s.press(tea.KeyTab)
			s.paste("GET /\x1b[2J\u202e界 HTTP/1.1\nHost: shop.example\n\n")
			s.fits(random, "[@2 GET")
			release := s.hold(tea.KeyMsg{Type: tea.KeyEnter})
			s.enter(awkward.Text(random))
			s.fits(random, "1 message waiting")
			release()
			s.press(tea.KeyTab)
			s.write("p")
			s.fits(random, "Ask the model about #")
		})
	}
}

func TestAPasteFiresNoKeyOfAList(t *testing.T) {
	t.Parallel()
	play(t, nil, func(s *session) {
		for _, path := range []string{"/a", "/b", "/c", "/d", "/zebra"} {
			s.capture(path, "200 OK\r\n\r\n")
		}
		s.press(tea.KeyTab)
		s.paste("e\tf\r")
		s.shows("a paste does nothing here", "> #5")
		s.together(typed("feature"), tea.KeyMsg{Type: tea.KeyEnter})
		s.shows("a paste does nothing here", "> #5")
		if received := s.server.received(); len(received) > 0 {
			t.Errorf("a paste sent %.100q", received)
		}
		s.together(typed("jjjjk"))
		s.shows("> #2")
		s.together(typed("/zebra"), tea.KeyMsg{Type: tea.KeyEnter})
		s.shows("1/1", "> #5")
	})
}

func TestWhatIsSentFromBurpDisturbsNoTyping(t *testing.T) {
	t.Parallel()
	play(t, nil, func(s *session) {
		s.capture("/apple", "200 OK\r\n\r\n")
		s.capture("/zebra", "200 OK\r\n\r\n")
		s.write("/mode ")
		s.send(ui.SentFromBurp{1})
		s.enter("strict")
		s.shows("STRICT")
		s.draftIs(" @1 ")

		s.press(tea.KeyTab)
		s.write("/ze")
		s.send(ui.SentFromBurp{2})
		s.enter("bra")
		s.shows("1/1", "> #2")

		s.send(ui.SentFromBurp{1})
		s.write("why")
		s.draftIs(" @1  @2  @1 why")
	})
}

func TestALineAndEnterThatArriveTogetherAreTyping(t *testing.T) {
	t.Parallel()
	play(t, nil, func(s *session) {
		s.together(typed("/mode strict"), tea.KeyMsg{Type: tea.KeyEnter})
		s.shows("STRICT")
		s.together(typed("hello there"), tea.KeyMsg{Type: tea.KeyEnter})
		s.modelGot(1, "hello there")
	})
}

func TestBytesThatAreNotUTF8AreKept(t *testing.T) {
	t.Parallel()
	const request = "POST /a HTTP/1.1\r\nHost: shop.example\r\nContent-Length: 6\r\n\r\n\xe9\xff\x00\ufffd"
	play(t, nil, func(s *session) {
		s.paste("caf\xe9 \ufffd")
		s.draftIs(`caf\xe9 ` + "\ufffd")
		s.shows("not all UTF-8")
		s.paste(strings.Repeat("\xff", 2000))
		s.draftIs(`caf\xe9 ` + "\ufffd" + strings.Repeat(`\xff`, 2000))
		s.paste(request)
		if got := string(must(s.Store.Exchanges.Get(s.ctx, 1)).Request); got != request {
			t.Errorf("stored %q", got)
		}
	})
}
