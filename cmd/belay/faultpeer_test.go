//go:build linux

package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

func TestFaultBurpDiesDuringASync(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	burp, hold := slowHistory(t, freeAddress(t))
	s := start(t, r.command("--burp", burp.URL(), "sync"))
	receive(t, hold.reached, "the third page")
	must(t, burp.Close())
	s.await(s.out, "500 added")
	s.await(s.log, "see that Burp is still running")

	burp, hold = slowHistory(t, strings.TrimPrefix(burp.URL(), "http://"))
	close(hold.resume)
	r.says(r.run("--burp", burp.URL(), "sync"), "150 added")
	r.holds(650)
}

func TestFaultBurpDiesDuringASendAndComesBack(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	d, hold := slowShop(t)
	p, _ := r.midSend(d, hold)
	must(t, d.Burp.Close())
	p.sees("Burp down")
	back, _ := slowHistory(t, strings.TrimPrefix(d.Burp.URL(), "http://"))
	p.sees("Noted.")
	r.says(r.read(filepath.Join(r.scratch, "told")), "unknown", "stored as #21")
	waitUntil(t, "the next poll", func() bool { return len(back.Calls("")) > 0 })
	if calls := back.Calls(sendTool); len(calls) > 0 {
		t.Errorf("the request was sent again: %v", calls)
	}
}

func TestFaultTheModelsProgramDiesAfterACall(t *testing.T) {
	t.Parallel()
	r, d := newRig(t), startShop(t)
	join, gone := r.family()
	r.model(join + says("The first half") + "sleep 600 &\n" + strings.TrimSuffix(sendsOnce(t, d), done) + "kill -s KILL $$")
	p, _ := r.pane(d)
	p.sends("send it")
	p.sees("The first half", "incomplete")
	gone()

	r.model(says("All of it.") + done)
	p.sends("/retry")
	p.sees("All of it.")
	r.burpGot(d, 0)
}

func TestFaultTheModelsServerDiesDuringAReply(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	var chats atomic.Int32
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if !strings.HasSuffix(request.URL.Path, "/chat/completions") {
			http.NotFound(w, request)
			return
		}
		chats.Add(1)
		_, _ = io.Copy(io.Discard, request.Body)
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = io.WriteString(w, `data: {"choices":[{"delta":{"content":"The first half"}}]}`+"\n\n")
		_ = http.NewResponseController(w).Flush()
		panic(http.ErrAbortHandler)
	}))
	defer model.Close()
	r.configure(fmt.Sprintf("[backends.server]\nkind = 'openai-compatible'\nbase_url = '%s/v1'\nmodel = 'tiny'", model.URL))
	r.fails(r.command("--backend", "server", "ask", "hello"), "The first half", "incomplete")
	if chats.Load() != 1 {
		t.Errorf("the model was asked %d times", chats.Load())
	}
}
