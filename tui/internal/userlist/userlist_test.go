package userlist

import (
	"strings"
	"testing"
	"time"

	"belay/internal/httpmsg"
	"belay/internal/store"
	"belay/internal/users"
	"belay/tui/internal/ui"
	"belay/tui/internal/ui/uitest"
)

func TestTheListShowsTheUsersAndTakesCorrections(t *testing.T) {
	st, err := store.OpenMemory(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = st.Close() }()
	l := New(t.Context(), users.New(st))
	root := uitest.New(t, l.Scenes()...)
	root.State.SideWidth = 50
	root.After = func() ui.Intent { return l.Load(root.State, false) }
	root.Run(l.Command, "")
	root.Shows("No users yet")

	for _, name := range []string{"alice", "bobby"} {
		_, err := st.Exchanges.Add(t.Context(), httpmsg.Exchange{
			Target: httpmsg.Target{Host: "shop.example", Port: 443, TLS: true}, Time: time.Now(),
			Request:  []byte("POST /login HTTP/1.1\r\n\r\nuser=" + name + "&password=pw"),
			Response: []byte("HTTP/1.1 302 Found\r\nSet-Cookie: sid\x1b=" + name + "-1\r\n\r\n"),
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	root.State.Burp.Revision++
	root.Press("down")
	root.Shows("alice", "1 exchange", "✓ live last worked at #1", "cookie sid", "bobby")
	if text := uitest.Text(l.draw(root.State, 50, 22)); strings.Contains(text, "\x1b") {
		t.Errorf("a cookie's name reaches the terminal: %q", text)
	}

	root.Run(l.Command, `name bobby "Bob B"`)
	root.Says("bobby is now called Bob B")
	root.Run(l.Command, `role "bob b" auditor`)
	root.Press("down")
	root.Shows("auditor", "Also known as bobby")
	root.Press("enter")
	root.Asks(ui.FilterHistory(`~user "Bob B"`))
	root.Press("n")
	root.Asks(ui.PasteInDraft(`/users name "Bob B" `))
	if got := l.NameOfMaker(2); got != "Bob B" {
		t.Errorf("#2 is by %q", got)
	}
	root.Refuses(l.Command, "merge alice", "use merge NAME OTHER")
	root.Run(l.Command, "merge alice carol")
	root.Says("no user is called carol")
}
