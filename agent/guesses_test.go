package agent

import (
	"crypto/md5"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"belay/agent/events"
	"belay/agent/internal/gate"
	"belay/privacy"
)

// everyPureCall puts a text into each argument of each tool that works on its arguments alone.
func everyPureCall(text string) (all []scriptedCall) {
	encoded := base64.StdEncoding.EncodeToString([]byte(text))
	for _, content := range []string{text, "POST /?q=" + text, "POST / HTTP/1.1\n\n" + text, "HTTP/1.1 200 OK\n" + text} {
		for _, tool := range []string{"url_encode", "url_decode", "base64_encode", "base64_decode", "params_extract", "insertion_points"} {
			all = append(all, scriptedCall{tool, object{"content": content}})
		}
		all = append(all,
			scriptedCall{"request_parse", object{"content": content, "includeBody": true}},
			scriptedCall{"response_parse", object{"content": content, "includeBody": true}},
			scriptedCall{"diff_requests", object{"requestA": text, "requestB": "x\n" + content}},
			scriptedCall{"find_reflected", object{"request": content, "response": text}},
			scriptedCall{"redact_preview", object{"text": content}},
			scriptedCall{"redact_preview", object{"text": content, "mode": "balanced"}})
	}
	for _, encoding := range []string{"gzip", "deflate", "brotli", "raw"} {
		all = append(all, scriptedCall{"decode_as", object{"base64": encoded, "encoding": encoding}})
	}
	return append(all,
		scriptedCall{"decode_as", object{"base64": packed("deflate", text), "encoding": "deflate"}},
		scriptedCall{"base64_decode", object{"content": encoded}},
		scriptedCall{"jwt_decode", object{"token": text}},
		scriptedCall{"jwt_decode", object{"token": jwtOf(text)}},
		scriptedCall{"hash_compute", object{"content": text, "algorithm": "md5"}},
		scriptedCall{"hash_compute", object{"content": text, "algorithm": "sha256"}})
}

// direct runs a call through the gate with no model, which makes thousands of them quick.
func (r *rig) direct(c scriptedCall) string {
	arguments, err := json.Marshal(c.arguments)
	r.must(err)
	redactor, err := r.agent.engagement.Vault.Redactor(r.Context())
	r.must(err)
	author, reply := r.agent.engagement.NewAuthor(), privacy.Reply{Calls: []privacy.Call{{Arguments: string(arguments)}}}
	words := author.RecordReply(reply, author.Provenance(reply, redactor)).Calls[0].Arguments
	prepared, err := r.agent.Tools.catalogue.Prepare(r.Context(), c.tool, gate.Call{Arguments: string(arguments), Words: words})
	if err != nil {
		return redactor.ArgumentError(err.Error(), words).String()
	}
	permit, err := r.agent.Tools.gate.Admit(r.Context(), prepared, &gate.Grants{}, func(gate.Question) gate.Answer { return gate.Answer{Approve: true} })
	r.must(err)
	output, err := r.agent.Tools.catalogue.Run(r.Context(), permit, redactor, func(events.Event) {})
	if err != nil {
		return redactor.QuotingArguments(err.Error(), words).String()
	}
	text, err := output.Render(r.Context(), redactor)
	r.must(err)
	return fmt.Sprint(text, text.Suspects())
}

// The same guess must get the same answer in an engagement where it is right as in one where it is wrong.
func TestNoPureToolTellsARightGuessFromAWrongOne(t *testing.T) {
	const password, host = "Summer2024x", "vault.acme.example"
	strong := strongToken("strong")
	notations := func(password string) (login, short, long string) {
		return base64.StdEncoding.EncodeToString([]byte("admin:" + password)), fmt.Sprintf("%x", md5.Sum([]byte(password))), fmt.Sprintf("%x", sha256.Sum256([]byte(password)))
	}
	right, wrong := newRig(t), newRig(t)
	for r, truth := range map[*rig][2]string{right: {password, host}, wrong: {"Winter2025y", "vault.zeta.example"}} {
		login, short, long := notations(truth[0])
		r.capture(truth[1], "POST /?token="+strong+" HTTP/1.1\r\nAuthorization: Basic "+login+"\r\n\r\npassword="+truth[0]+"&pwd="+short,
			page+`{"password_hash":"`+long+`"}`)
	}
	login, short, long := notations(password)
	guesses := []string{password, "admin:" + password, login, short, long, host, url.QueryEscape("@" + password), password[:7] + "..."}
	pieces := append([]string{strong, "password=", "Cookie: a=", "https://", `{"k":"`, `"}`, "<a>", "</a>", "&", "=", " ", "\n", "\n\n"}, guesses...)
	random := rand.New(rand.NewPCG(1, 2))
	texts := guesses
	for range 25 {
		var text strings.Builder
		for range 1 + random.IntN(8) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		texts = append(texts, text.String())
	}
	handle := regexp.MustCompile(`:\w{10}\]`) // each engagement has its own salt
	handles := func(text string) string { return handle.ReplaceAllString(text, "]") }
	for _, mode := range []privacy.Mode{privacy.Strict, privacy.Balanced} {
		right.agent.engagement.Vault.SetMode(mode)
		wrong.agent.engagement.Vault.SetMode(mode)
		for _, text := range texts {
			for _, c := range everyPureCall(text) {
				if a, b := handles(right.direct(c)), handles(wrong.direct(c)); a != b {
					t.Fatalf("%s, %s %q:\nright %q\nwrong %q", mode, c.tool, c.arguments, a, b)
				}
			}
		}
	}
}

func TestPureToolsStayBoundedOnAnyBytes(t *testing.T) {
	const bound = 16000 + len(" []") // direct adds the suspects
	pieces := []string{"\n", "\r\n", `\n`, `\r\n`, "\n\n", ":path: ", "Cookie:", "--", "; name=", "?", "&", "=", "%", ".", "{", "[", `"`, `\`, "<", ">", " ", " HTTP/2", "a"}
	r, random := newRig(t), rand.New(rand.NewPCG(3, 4))
	for round := range 100 {
		var text strings.Builder
		for range []int{4, 12, 40, 150, 10_000}[min(round/24, 4)] {
			if random.IntN(6) == 0 {
				text.WriteByte(byte(random.Uint32()))
			} else {
				text.WriteString(pieces[random.IntN(len(pieces))])
			}
		}
		for _, c := range everyPureCall(text.String()) {
			if got := r.direct(c); len(got) > bound {
				t.Fatalf("%s returned %d bytes", c.tool, len(got))
			}
		}
	}
}
