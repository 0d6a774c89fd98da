package agent

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"belay/agent/events"
	"belay/agent/internal/journal"
	"belay/internal/store"
	"belay/privacy"
)

func (r *rig) forget(ids ...int64) {
	_, err := Forget(r.Context(), r.store, ids)
	r.must(err)
}

// stored returns all that the store has of the chat.
func (r *rig) stored() string {
	entries, err := r.store.Chats.Peek(r.chat.ID()).Entries(r.Context())
	r.must(err)
	chats, err := r.store.Chats.All(r.Context())
	r.must(err)
	text := fmt.Sprint(chats)
	for _, e := range entries {
		text += string(e.Data) + string(e.Quote)
		var quote journal.Quote
		if len(e.Quote) > 0 {
			r.must(json.Unmarshal(e.Quote, &quote))
		}
		text += string(quote.Marshaled) // which is stored encoded
	}
	return text
}

// bothWays returns the next request of the open chat, and of the same chat after a restart.
func (r *rig) bothWays() []string {
	_, resumed := r.restarted()
	return []string{r.next(r.chat), r.next(resumed)}
}

const payslip = "Ysolde Marchbank earns 91407"

func TestRepliesThatDrewOnAForgottenExchangeAreErased(t *testing.T) {
	t.Parallel()
	r := newSavedRig(t)
	mention := r.capture("hr.example", "GET /payslip HTTP/1.1\r\n\r\n", page+payslip)
	r.says(say{text: "an early answer"})
	r.turn("first")
	r.says(say{text: "She is well paid.", reasoning: payslip, calls: []scriptedCall{{"url_encode", object{"content": payslip}}}},
		say{text: payslip})
	r.turn("read " + mention)
	r.says(say{text: "an unrelated answer"})
	r.turn("something else")
	r.says(say{text: "It was MARCHBANK."})
	r.turn("who was it?")
	r.says(say{text: "as #21 showed"})
	r.turn("where?")

	r.forget(21)
	for _, text := range append(r.bothWays(), r.stored()) {
		wantNotIn(t, strings.ToLower(text), "marchbank", "91407", "well paid", "#21 showed")
		wantIn(t, text, "an early answer", "an unrelated answer", "who was it?", "[withheld: this reply drew on an exchange")
	}
	r.says(say{text: "a later answer"})
	r.turn("go on")
	r.forget(1)
	wantIn(t, r.stored(), "a later answer", "an unrelated answer")
}

func TestAChatThatNeverSawAForgottenExchangeKeepsItsReplies(t *testing.T) {
	t.Parallel()
	r := newSavedRig(t)
	r.capture("news.example", "GET / HTTP/1.1\r\n\r\n", page+"nevertheless")
	r.says(say{text: "Reason #21, nevertheless."})
	r.turn("hello")
	before := strings.Replace(r.stored(), `\nnews.example`, "", 1) // the briefing named the host, and no more
	r.forget(21)
	if after := r.stored(); after != before {
		t.Errorf("the chat became %s", after)
	}
}

func TestForgettingDuringATurnErasesWhatFollows(t *testing.T) {
	t.Parallel()
	for _, reply := range []say{{text: payslip},
		{text: payslip, calls: []scriptedCall{{"url_encode", object{"content": payslip}}}}} {
		r := newSavedRig(t)
		r.says(say{text: "Seen."})
		r.turn("read " + r.capture("hr.example", "GET /payslip HTTP/1.1\r\n\r\n", page+payslip))
		r.follows(func(modelRequest) say { r.forget(21); return reply })
		_ = r.chat.Turn(t.Context(), "quote it", nil, func(events.Event) {})
		if len(r.requests) != 2 {
			t.Errorf("the model got %d requests", len(r.requests))
		}
		wantNotIn(t, r.stored(), "Marchbank")
		for _, text := range r.bothWays() {
			wantNotIn(t, text, "Marchbank")
		}
	}
}

func TestAnEarlierReleasesForgettingIsFinishedOnReading(t *testing.T) {
	t.Parallel()
	r := newSavedRig(t)
	r.says(say{text: payslip})
	r.turn("read " + r.capture("hr.example", "GET /payslip HTTP/1.1\r\n\r\n", page+payslip))
	_, err := r.store.Forget(t.Context(), []int64{21}, func(*store.ChatText, store.ForgottenContent) {})
	r.must(err)
	_, resumed := r.restarted()
	wantNotIn(t, r.next(resumed)+r.past(resumed)+r.stored(), "Marchbank")
}

func (r *rig) knownSpellings() string {
	seen, err := r.store.Sightings.After(r.Context(), 0)
	r.must(err)
	return fmt.Sprint(seen)
}

func TestASecretOfAForgottenExchangeLeavesTheChatToo(t *testing.T) {
	t.Parallel()
	const password = "Bramble" + "wick7&3!"
	r := newSavedRig(t)
	r.capture("hr.example", "POST /login HTTP/1.1\r\nContent-Type: application/x-www-form-urlencoded\r\n\r\npassword="+
		url.QueryEscape(password), page)
	r.says(say{text: "an answer"})
	r.turn(strings.Repeat("x", 70) + " " + password + " worked")
	r.must(r.chat.Keep(t.Context(), "try "+base64.StdEncoding.EncodeToString([]byte("ann:"+password))))
	r.forget(21)
	for _, text := range r.bothWays() {
		wantIn(t, text, privacy.Erased+" worked", "an answer")
	}
	r.turn("go on")
	wantNotIn(t, r.stored()+r.knownSpellings()+r.wire(), "Bramble", "YW5uOkJyYW1ibG")
	wantNotIn(t, r.knownSpellings(), "hr.example")
}

func TestASecretThatOtherTrafficEchoesStaysHiddenThere(t *testing.T) {
	t.Parallel()
	secret := fmt.Sprintf("%x", sha256.Sum256([]byte("echoed")))[:32] // a shortened copy is hidden only if it looks random
	for name, echo := range map[string]string{
		"plain": secret, "in capitals": strings.ToUpper(secret), "escaped": `\u00` + fmt.Sprintf("%x", secret[0]) + secret[1:],
		"in base64": base64.StdEncoding.EncodeToString([]byte("saw " + secret)), "shortened": secret[:20] + "...",
	} {
		r := newSavedRig(t)
		r.capture("hr.example", "GET /?token="+secret+" HTTP/1.1\r\n\r\n", page)
		r.capture("logs.example", "GET / HTTP/1.1\r\n\r\n", page+"before "+echo+" after, at hr.example")
		r.must(r.chat.Keep(t.Context(), ""))
		r.forget(21)
		a, _ := r.restarted()
		a.engagement.Vault.SetMode(privacy.Strict)
		x, err := a.engagement.Vault.Redacted(t.Context(), 22)
		r.must(err)
		if text := string(x.Response); !strings.Contains(text, "before [REDACTED") || strings.Contains(text, "hr.example") {
			t.Errorf("%s: the echo reads %s", name, text)
		}
	}
}

func TestForgettingKeepsWhatTheTesterHidAndWhatOthersCarry(t *testing.T) {
	t.Parallel()
	r, token := newSavedRig(t), strongToken("token")
	for _, path := range []string{"/heron-project", "/second"} {
		r.capture("hr.example", "GET "+path+" HTTP/1.1\r\nCookie: sid="+token+"\r\n\r\n", page)
	}
	r.must(r.agent.engagement.Vault.Hide(t.Context(), "heron-project"))
	r.says()
	r.turn("see @21, and " + token)
	marker := r.lastRequest().find(`(\[STRIPPED:\w+\])`)[0]
	r.forget(21)
	r.agent, r.chat = r.restarted()
	r.turn("about heron-project")
	wantNotIn(t, r.wire(), "heron-project", token)
	seen, err := r.store.Sightings.Of(t.Context(), strings.Trim(marker[len("[STRIPPED:"):], "]"))
	if err != nil || len(seen) == 0 || seen[0].Exchange != 22 {
		t.Errorf("the cookie is known from %+v, with %v", seen, err)
	}
}
