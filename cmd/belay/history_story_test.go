//go:build unix

package main

import (
	"fmt"
	"strings"
	"testing"

	"belay/internal/demo/standin"
)

// browsedPane opens belay beside a Burp in which the tester has browsed a little, and focuses the history.
func browsedPane(t *testing.T, width int) (p pane, browse func(path, response string)) {
	burp, err := standin.Start(standin.Options{})
	must(t, err)
	t.Cleanup(func() { _ = burp.Close() })
	browse = func(path, response string) {
		burp.Add([]byte("GET "+path+" HTTP/2\r\nHost: shop.example\r\nCookie: sid=crumb-of-login\r\n\r\n"), []byte("HTTP/2 "+response))
	}
	browse("/orders/1", "200\r\n\r\n"+`{"owner":"alice","total":1.50,"items":[`+strings.Repeat("7,", 60)+`"for alice"]}`)
	browse("/poll", "204\r\n\r\n")
	browse("/app.js", "200\r\n\r\nrun()")
	browse("/poll", "204\r\n\r\n")
	browse("/orders/2", "403\r\n\r\nnot yours")
	p = openPane(t, width, 24, t.TempDir(), "--burp", burp.URL(), "--backend", "rules")
	p.sees("● 5")
	p.presses("Tab")
	p.sees("> #5 403")
	return p, browse
}

func TestATesterFoldsFiltersAndMarksTheHistory(t *testing.T) {
	t.Parallel()
	for _, width := range []int{50, 120} {
		t.Run(fmt.Sprint(width), func(t *testing.T) {
			t.Parallel()
			p, browse := browsedPane(t, width)
			p.follows([][]string{{"z", "1/4", "×2"}, {"Z", "1/3", "1 static hidden"}})
			browse("/poll", "204\r\n\r\n")
			p.sees("×3", "> #5 403")
			p.follows([][]string{
				{"v", "Map]", "1/2", "> GET /orders/{id}", "2×", "answers 200, 403"},
				{"Enter", "History]", "1/2", "Only /orders/{id}"},
				{"G", "> #1 200"},
				{"Escape", "Map]", "1/2"},
				{"v", "History]", "1/3"},
				{"/", "~b body"},
				{"nowhere", "Nothing matches"},
				{"Escape", "> #6 204"},
				{"/ ~c Space 403", "History]", "1/1"},
				{"Enter", "> #5 403"},
				{"q", "History]", "1/3"},
				{"m", "*#6", "1 marked"},
				{"u", "2/3", "2 folded"},
				{"Space Space", "*#5", ">*#1", "2 marked"},
				{"@", "@1 @5"},
			})
		})
	}
}

func TestATesterReadsAnExchange(t *testing.T) {
	t.Parallel()
	p, _ := browsedPane(t, 60)
	p.follows([][]string{
		{"G Enter", "#1 https://shop.example", `"total": 1.50,`, "sid=crumb-of-login"},
		{"r", "· redacted", "sid=[STRIPPED"},
		{"r", "sid=crumb-of-login"},
		{"o", "% ── response"},
		{"o", "── request"},
		{"/ ALICE", "1/2", `> "owner": "alice"`},
		{"Enter n", "2/2", `> "for alice"`},
		{"N", "1/2"},
		{"/ bob", "no match"},
		{"Escape", "Esc back"},
		{"g x", "exact bytes", `HTTP/2\r\n`, `{"owner":"alice",`},
		{"x", "hex", "0000000 47 45 54"},
		{"x", `"total": 1.50,`},
		{"K", "#2 https", "GET /poll"},
		{"Left", "run()"},
		{"Right", "#2 https"},
		{"J", "#1 https"},
		{"J", "no more that way"},
		{"m", "*#1", "1 marked"},
		{"Escape", "─ 5/5", ">*#1"},
		{"Enter", "── request"},
		{"Tab", "/ commands"},
	})
}
