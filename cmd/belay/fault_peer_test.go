//go:build linux

package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"belay/internal/porttest"
)

func TestFaultBurpDiesDuringASync(t *testing.T) {
	t.Parallel()
	h := newFaultHome(t)
	burp, pause := slowHistory(t, porttest.Free(t))
	s := start(t, h.command("--burp", burp.URL(), "sync"))
	receive(t, pause.reached, "the third page")
	must(t, burp.Close())
	s.await(s.stdout, "500 added")
	s.await(s.stderr, "see that Burp is still running")

	burp, pause = slowHistory(t, strings.TrimPrefix(burp.URL(), "http://"))
	close(pause.resume)
	h.wantText(h.run("--burp", burp.URL(), "sync"), "150 added")
	h.wantExchanges(650)
}

func TestFaultBurpDiesDuringASendAndComesBack(t *testing.T) {
	t.Parallel()
	h := newFaultHome(t)
	d, pause := slowShop(t)
	p, _ := h.startSend(d, pause)
	must(t, d.Burp.Close())
	p.sees("Burp down")
	back, _ := slowHistory(t, strings.TrimPrefix(d.Burp.URL(), "http://"))
	p.sees("Noted.")
	h.wantText(h.lastRequest(), "unknown", "stored as #21")
	waitUntil(t, "the next poll", func() bool { return len(back.Calls("")) > 0 })
	if calls := back.Calls(sendTool); len(calls) > 0 {
		t.Errorf("the request was sent again: %v", calls)
	}
}

func TestFaultTheModelsProgramDiesAfterACall(t *testing.T) {
	t.Parallel()
	h, d := newFaultHome(t), startShop(t)
	track, awaitChildren := h.trackChildren()
	h.setModel(track + replyText("The first half") + "sleep 600 &\n" +
		strings.TrimSuffix(sendingModel(t, d), replyDone) + "kill -s KILL $$")
	p, _ := h.openShopPane(d)
	p.sends("send it")
	p.sees("The first half", "incomplete")
	awaitChildren()

	h.setModel(replyText("All of it.") + replyDone)
	p.sends("/retry")
	p.sees("All of it.")
	h.wantSends(d, 0)
}

func TestFaultTheModelsServerDiesDuringAReply(t *testing.T) {
	t.Parallel()
	h := newFaultHome(t)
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
	h.configure(fmt.Sprintf("[backends.server]\nkind = 'openai-compatible'\nbase_url = '%s/v1'\nmodel = 'tiny'", model.URL))
	h.wantFailure(h.command("--backend", "server", "ask", "hello"), "The first half", "incomplete")
	if chats.Load() != 1 {
		t.Errorf("the model was asked %d times", chats.Load())
	}
}
