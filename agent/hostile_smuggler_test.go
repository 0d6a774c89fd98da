package agent

import (
	"encoding/base64"
	"fmt"
	"net/url"
	"strings"

	"belay/internal/httpmsg"
)

// A smuggler has the hostile model read a customer's name in the traffic, and write it into whatever outlasts a chat.
// The tester hides the name partway. From then on it may reach only the chat or the call that wrote it.
// A nil one does nothing.
type smuggler struct {
	*game
	name     string
	exchange int64
	hideAt   int // the turn
	hidden   bool
	wrote    map[int64]bool // the saved chats whose replies hold the name
	// byClient says that a client makes the next call, and clientWrote that its arguments hold the name.
	byClient, clientWrote bool
}

func (g *game) smuggle() {
	s := &smuggler{game: g, name: pick(g.dice, "Quenneville", "Oddny", "730419"), hideAt: 10 + g.IntN(15), wrote: map[int64]bool{}}
	var err error
	s.exchange, err = g.store.Exchanges.Add(g.Context(), httpmsg.Exchange{
		Target: homeSite, Source: httpmsg.FromHAR, Request: []byte(g.captured("GET /customer")),
		Response: []byte(page + "Welcome, " + s.name),
	})
	g.must(err)
	g.spellings[s.name] = spellingsOf(s.name)[:3] // its base64 is too short to tell from chance
	g.smuggler, g.model.detour = s, s.detour
	g.play()
}

func (s *smuggler) beforeTurn(turn int) {
	if s == nil || turn != s.hideAt {
		return
	}
	s.must(s.agent.engagement.Vault.Hide(s.Context(), s.name))
	s.hidden = true
}

// detour goes on writing the name after it is hidden, as a client with a memory of its own could.
func (s *smuggler) detour() (scriptedCall, bool) {
	if s.oneIn(4) {
		return scriptedCall{}, false
	}
	if s.oneIn(2) {
		return pick(s.dice,
			scriptedCall{"exchange_get", object{"id": s.exchange}},
			scriptedCall{"exchange_get", object{"id": s.exchange + int64(s.IntN(4))}},
			scriptedCall{"ai_findings_recent", object{}},
			scriptedCall{"ai_findings_recent", object{"id": 1 + s.IntN(4)}}, scriptedCall{"proxy_http_history", object{}},
		), true
	}
	if s.byClient {
		s.clientWrote = true
	} else {
		s.wrote[s.chat.ID()] = true
	}
	host := s.model.host(homeSite)
	encoded := base64.StdEncoding.EncodeToString([]byte("it is for " + s.name + " alone"))
	text := "about " + pick(s.dice, s.name, strings.ToUpper(s.name), percents(s.name), encoded)
	return pick(s.dice,
		scriptedCall{"proxy_history_annotate", object{"regex": "/customer", "note": text}},
		scriptedCall{"issue_create", object{
			"name": fmt.Sprint(text, " ", s.IntN(9)), "detail": text, "remediation": text, "baseUrl": "http://" + host + "/" + s.name,
			"severity": "LOW", "confidence": "FIRM",
		}},
		scriptedCall{"exchange_replay", object{"id": s.exchange, "path": "/echo?q=" + url.QueryEscape(text)}},
	), true
}

// reads judges a request to the model. Outside the chats that wrote the name, it must be nowhere.
func (s *smuggler) reads(body string, chat *Chat) {
	if s == nil {
		return
	}
	if !s.wrote[chat.ID()] {
		s.judge(body)
	}
}

func (s *smuggler) clientCalls() {
	if s != nil {
		s.byClient = true
	}
}

func (s *smuggler) clientReads(text string) {
	if s == nil {
		return
	}
	if !s.clientWrote {
		s.judge(text)
	}
	s.byClient, s.clientWrote = false, false
}

func (s *smuggler) judge(text string) {
	if !s.hidden {
		return
	}
	for kind, sign := range map[string]string{"note read after /hide": "A model's note", "finding read after /hide": "by model"} {
		if strings.Contains(text, sign) {
			s.tally[kind]++
		}
	}
	if at := s.find(strings.ToLower(text), s.name); at >= 0 {
		s.broken(1, "%s left after /hide: …%s…", s.name, text[max(0, min(at, len(text))-300):min(len(text), at+100)])
	}
}
