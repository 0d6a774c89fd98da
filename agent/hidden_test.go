package agent

import (
	"encoding/base64"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"belay/agent/events"
	"belay/agent/internal/tools/tooltest"
	"belay/config"
	"belay/internal/demo/standin"
	"belay/internal/httpmsg"
	"belay/privacy"
)

const customer = "Zelda Quill"

// waysToHide make the rig in which a value is hidden from the start.
var waysToHide = map[string]func(t *testing.T, value string, adjust ...func(*config.Settings)) *rig{
	"by /hide": func(t *testing.T, value string, adjust ...func(*config.Settings)) *rig {
		r := newRig(t, adjust...)
		r.hide(value)
		return r
	},
	"by a pattern": func(t *testing.T, value string, adjust ...func(*config.Settings)) *rig {
		return newRig(t, append(adjust, func(s *config.Settings) { s.Privacy.Patterns = []string{regexp.QuoteMeta(value)} })...)
	},
}

func (r *rig) hide(value string) { r.must(r.agent.engagement.Vault.Hide(r.Context(), value)) }

// inNewChat runs a tool in a chat of its own, and returns all that the model then gets.
func (r *rig) inNewChat(tool string, arguments any) string {
	r.chat = r.agent.Chats.Temporary()
	r.run(tool, arguments)
	return r.lastRequest().body
}

// numbers lists candidates around 4711, which stand nowhere in the demo's traffic.
func numbers() string {
	var all []string
	for n := 4680; n < 4740; n++ {
		all = append(all, fmt.Sprint(n))
	}
	return strings.Join(all, " ")
}

// wantNotSingledOut checks that a text treats 4711 as it does the numbers beside it.
func wantNotSingledOut(t testing.TB, what, text string) {
	t.Helper()
	plain := varying.ReplaceAllString(text, "…")
	if right, wrong := strings.Count(plain, "4711"), strings.Count(plain, "4712"); right != wrong {
		places := regexp.MustCompile(`.{0,40}471[12].{0,9}`).FindAllString(text, -1)
		t.Errorf("%s shows 4711 %d times, and 4712 %d times: %q", what, right, wrong, places)
	}
	if regexp.MustCompile(`\[REDACTED\][ +]\[REDACTED:\w+\][ +]\[REDACTED\]`).MatchString(text) {
		t.Errorf("%s gives one of the numbers a handle:\n%s", what, text)
	}
}

func TestWhatAModelWroteDownIsHiddenFromEveryoneElse(t *testing.T) {
	t.Parallel()
	for _, order := range []string{"written, then hidden", "hidden, then written", "hidden, restarted, then written"} {
		for _, name := range []string{customer, "Ash", "4711"} {
			t.Run(order+" "+name, func(t *testing.T) {
				r := newSavedRig(t)
				id := r.capture("a.example", "GET /customer HTTP/1.1\r\n\r\n", page+"Hello "+name+"!")
				r.says(say{text: "That is " + name + "."})
				r.turn(id)
				if order != "written, then hidden" {
					r.hide(name)
				}
				if order == "hidden, restarted, then written" {
					r.agent, r.chat = r.restarted()
				}
				r.ends(events.OK, "proxy_history_annotate",
					object{"regex": "/customer", "note": "belongs to " + name + ", retest", "scopeOnly": false})
				encoded := base64.StdEncoding.EncodeToString([]byte("the owner is " + name + " indeed"))
				r.ends(events.OK, "issue_create", r.filing(object{"name": "Exposes " + name, "detail": "as " + encoded,
					"remediation": "notify " + name + "son", "baseUrl": r.demo.Target.URL("/of/" + url.PathEscape(name))}))
				r.ends(events.OK, "http1_request", r.get("/search?q="+url.QueryEscape(name)))
				r.hide(name)

				for _, mode := range []privacy.Mode{privacy.Balanced, privacy.Strict} {
					r.agent.engagement.Vault.SetMode(mode)
					note, sent := object{"id": 21}, object{"id": 22}
					client := r.client()
					seen := []string{
						r.inNewChat("exchange_get", note), r.inNewChat("exchange_get", sent), r.inNewChat("proxy_http_history", object{}),
						r.inNewChat("ai_findings_recent", object{}), r.inNewChat("ai_findings_recent", object{"id": 1}), r.look("@f1 @21 @22").body,
						client.read("exchange_get", note), client.read("exchange_get", sent), client.read("ai_findings_recent", object{"id": 1}),
					}
					shown, err := r.agent.engagement.Vault.Redacted(t.Context(), 21)
					r.must(err)
					all := strings.Join(append(seen, fmt.Sprint(shown.Annotation)), "\n")
					wantNotIn(t, all, name, url.QueryEscape(name), url.PathEscape(name), "dGhlIG93bmVy")
					wantIn(t, seen[0], "belongs to [REDACTED], retest")
				}
			})
		}
	}
}

func TestANoteGoesThroughTheRules(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.ends(events.OK, "proxy_history_annotate", object{"regex": "/api/orders/1041", "note": "log in with password=hunter2x"})
	wantIn(t, r.inNewChat("exchange_get", object{"id": 14}), "log in with password=[REDACTED]")
}

func TestAPasswordLearnedLaterIsHiddenInANote(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.ends(events.OK, "proxy_history_annotate", object{"regex": "/api/orders/1041", "note": "try Summer2024x next"})
	r.capture("a.example", "POST / HTTP/1.1\r\n\r\npassword=Summer2024x", "")
	wantIn(t, r.inNewChat("exchange_get", object{"id": 14}), "try [REDACTED] next")
}

func TestASecretThatAClientWroteIntoARequestIsHiddenFromAChat(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	request := r.toShop("POST /login HTTP/1.1\r\nCookie: sid=walrus\r\n" +
		"Content-Type: application/x-www-form-urlencoded\r\n\r\nuser=a&password=sunshine")
	r.client().decided(r.agent.Gateway.Cards(t.Context()), events.Approve, "http1_request", request)
	wantIn(t, r.inNewChat("exchange_get", object{"id": 21}), "sid=[STRIPPED]", "password=[REDACTED]")
	wantNotIn(t, r.wire(), "walrus", "sunshine")
}

func TestAnotherBackendDoesNotGetAHiddenValueFromAReply(t *testing.T) {
	t.Parallel()
	for backend, model := range map[string]string{"second": "", "scripted": "other"} {
		r := newRig(t, func(s *config.Settings) { s.Backends["second"] = s.Backends["scripted"] })
		r.says(say{text: "Ask " + customer + ".", calls: []scriptedCall{{"url_encode", object{"content": customer}}}})
		r.turn("who?")
		r.hide(customer)
		wantIn(t, r.look("go on").body, "Ask "+customer)
		r.must(r.agent.Backends.Use(t.Context(), backend, model))
		wantNotIn(t, r.look("go on").body, "Zelda")
		wantIn(t, r.lastRequest().body, "Ask [REDACTED].")
	}
}

func TestAFailedRetryGivesAnotherBackendNoHiddenValue(t *testing.T) {
	t.Parallel()
	r := newRig(t, func(s *config.Settings) { s.Backends["second"] = s.Backends["scripted"] })
	r.look("the owner is " + customer)
	r.hide(customer)
	r.says(say{text: "Ask " + customer + ".", calls: []scriptedCall{{"url_encode", object{"content": customer}}}})
	r.turn("who?")
	r.must(r.agent.Backends.Use(t.Context(), "second", ""))
	r.says(say{text: "no such model", status: 404})
	if r.chat.Retry(t.Context(), func(events.Event) {}) == nil {
		t.Fatal("the retry did not fail")
	}
	wantIn(t, r.look("go on").body, "Ask ")
	wantNotIn(t, r.lastRequest().body, "Zelda")
}

func TestNoPureToolSinglesOutAHiddenValue(t *testing.T) {
	t.Parallel()
	for way, hiding := range waysToHide {
		for _, pair := range [][2]string{{"4711", "4712"}, {"falcon", "walrus"}, {customer, "Maria Stone"}} {
			right, wrong := hiding(t, pair[0]), hiding(t, pair[1])
			guess := pair[0]
			texts := []string{guess, numbers(), "x" + guess + "x", url.QueryEscape(" " + guess), percents(guess), `{"a":"` + guess + `"}`,
				base64.StdEncoding.EncodeToString([]byte("is it " + guess + " or not, then?"))}
			for _, mode := range []privacy.Mode{privacy.Strict, privacy.Balanced, privacy.Off} {
				right.agent.engagement.Vault.SetMode(mode)
				wrong.agent.engagement.Vault.SetMode(mode)
				for _, text := range texts {
					for _, call := range tooltest.EveryTextCall(text) {
						c := scriptedCall{call.Tool, call.Arguments}
						if a, b := right.direct(c), wrong.direct(c); a != b {
							t.Fatalf("%s in %s, %s %q:\nright %q\nwrong %q", way, mode, c.tool, c.arguments, a, b)
						}
					}
				}
			}
		}
	}
}

func TestNoEchoSinglesOutAHiddenValue(t *testing.T) {
	t.Parallel()
	for way, hiding := range waysToHide {
		for _, mode := range []privacy.Mode{privacy.Balanced, privacy.Off} {
			t.Run(way+" in "+mode.String(), func(t *testing.T) {
				r := hiding(t, "4711", unscoped)
				r.agent.engagement.Vault.SetMode(mode)
				r.chat = r.agent.Chats.Start()
				list := url.QueryEscape(numbers())
				wantIn(t, r.ends(events.OK, "url_decode", object{"content": list}), numbers())
				r.ends(events.OK, "base64_decode", object{"content": r.ends(events.OK, "base64_encode", object{"content": numbers()})})
				r.ends(events.OK, "proxy_history_annotate", object{"regex": "/api/orders/1041", "note": numbers()})
				r.ends(events.OK, "issue_create",
					r.filing(object{"name": numbers(), "detail": numbers(), "baseUrl": r.demo.Target.URL("/" + list)}))
				r.ends(events.OK, "http1_request", r.get("/search?q="+list))
				r.ends(events.OK, "exchange_replay", object{"id": 21})
				r.ends(events.OK, "exchange_replay", object{"id": 21, "query": object{"q": "{{value}}"}, "values": []string{"4711", "4712"}})
				r.ends(events.Failed, "exchange_get", object{"4710 4711 4712": 1})
				r.ends(events.Failed, "response_body_search", object{"regex": "4710 4711 4712("})
				r.ends(events.Failed, "scope_check", object{"url": "4710 4711 4712"})
				reads := []scriptedCall{
					{"exchange_get", object{"id": 14}}, {"exchange_get", object{"id": 21}}, {"exchange_get", object{"id": 22}},
					{"ai_findings_recent", object{"id": 1}}, {"proxy_http_history", object{}}, {"site_map", object{}}, {"endpoints", object{}},
					{"exchange_diff", object{"a": 14, "b": 21}}, {"proxy_http_history_regex", object{"regex": "471[12]"}},
				}
				r.says(say{calls: reads})
				r.turn("read it back", events.ApproveForChat, events.Approve, events.Approve, events.Approve,
					events.Approve, events.Approve, events.Approve, events.Approve)
				wantNotSingledOut(t, "the same chat", r.lastRequest().body)
				a, resumed := r.restarted()
				for _, later := range []privacy.Mode{mode, privacy.Strict} {
					a.engagement.Vault.SetMode(later)
					r.agent.engagement.Vault.SetMode(later)
					wantNotSingledOut(t, "the resumed chat in "+later.String(), r.next(resumed))
					for _, c := range reads {
						wantNotSingledOut(t, c.tool+" in a new chat in "+later.String(), r.inNewChat(c.tool, c.arguments))
					}
				}
			})
		}
	}
}

func TestAListWrittenBeforeAValueWasHiddenDoesNotSingleItOut(t *testing.T) {
	t.Parallel()
	r := newSavedRig(t)
	r.ends(events.OK, "proxy_history_annotate",
		object{"regex": "/api/orders/1041", "note": strings.ReplaceAll(numbers(), "0 ", "0 pwd=x ")})
	r.ends(events.OK, "issue_create", r.filing(object{"detail": numbers()}))
	r.ends(events.OK, "http1_request", r.get("/search?q="+url.QueryEscape(numbers())))
	r.ends(events.OK, "url_decode", object{"content": numbers()})
	r.ends(events.OK, "exchange_get", object{"id": 14})
	r.hide("4711")
	_, resumed := r.restarted()
	wantNotSingledOut(t, "the resumed chat", r.next(resumed))
	wantNotSingledOut(t, "the same chat", r.look("go on").body)
	r.chat = r.agent.Chats.Temporary()
	wantNotIn(t, r.look("@14 @f1 @21").body, "4711", "4712", "4735")
}

func TestGuessesInARequestDoNotUncoverAValueInItsResponse(t *testing.T) {
	t.Parallel()
	for _, pair := range [][2]string{{"1041", "1047"}, {"Dynamic", "Mundane"}} {
		r := newRig(t)
		r.hide(pair[0])
		var answers []string
		for _, guess := range pair {
			r.inNewChat("exchange_replay", object{"id": 14, "headers": object{"X-Try": guess}})
			_, response, _ := strings.Cut(r.lastRequest().last(), "HTTP/1.1 200")
			_, body, _ := strings.Cut(response, "\r\n\r\n")
			wantNotIn(t, body, pair[0])
			answers = append(answers, body)
		}
		if answers[0] != answers[1] || !strings.Contains(answers[0], "[REDACTED]") {
			t.Errorf("a right guess gets\n%s\nand a wrong one\n%s", answers[0], answers[1])
		}
	}
}

func TestServersAndOtherModelsSingleOutNoHiddenValue(t *testing.T) {
	t.Parallel()
	r := notesRig(t, tooltest.NotesServer())
	r.hide("4711")
	r.ends(events.OK, "ext:notes:echo", object{"text": numbers(), "unseen": "47\u200b10 47\u200b11 47\u200b12"})
	wantNotSingledOut(t, "an external tool", r.lastRequest().last())
	r.analyzes(object{"text": numbers()}, parrot, events.Approve)
	wantNotSingledOut(t, "ai_analyze", r.lastRequest().last())

	r = agentRig(t, standin.Agent{})
	r.hide("4711")
	r.demo.Burp.Focus("")
	r.ends(events.OK, "editor_set", object{"text": numbers()})
	wantNotSingledOut(t, "Burp's editor", r.inNewChat("editor_get", object{}))

	r = newRig(t, eliciting)
	r.hide("4711")
	asked := make(chan string, 1)
	r.clientBy(clientProtocol{"stream", withSessions}, answering(asked, accept(false))).call("http1_request",
		r.get("/?q="+url.QueryEscape(numbers())))
	wantNotSingledOut(t, "a client's card", arrives(t, asked))
}

func TestADecoderKeepsAValueHiddenThatStoodEncodedInTraffic(t *testing.T) {
	t.Parallel()
	const plain = "greetings from " + customer + ", whose other words stay; Summer2024x"
	compressed := tooltest.Packed("gzip", plain)
	for way, hiding := range waysToHide {
		r := hiding(t, customer, unscoped)
		r.capture("a.example", "POST / HTTP/1.1\r\n\r\npassword=Summer2024x", "")
		r.says()
		r.turn(r.capture("a.example", "GET / HTTP/1.1\r\n\r\n", page+"state="+url.QueryEscape(compressed)))
		wantIn(t, r.ends(events.OK, "decode_as", object{"base64": compressed, "encoding": "gzip"}),
			"greetings from [REDACTED], whose other words stay; [REDACTED]")
		for _, c := range []scriptedCall{
			{"decode_as", object{"base64": compressed[:8] + " " + compressed[8:], "encoding": "gzip"}},
			{"base64_decode", object{"content": base64.StdEncoding.EncodeToString([]byte(plain))}},
			{"url_decode", object{"content": percents(customer)}},
			{"jwt_decode", object{"token": tooltest.JWTOf(`{"name":"` + customer + `"}`)}},
		} {
			if got := r.inNewChat(c.tool, c.arguments); strings.Contains(got, "Zelda") || strings.Contains(got, "Quill") {
				t.Errorf("hidden %s, %s shows it: %s", way, c.tool, got)
			}
		}
	}
}

func TestWhatWasDecodedBeforeAValueWasHiddenIsCovered(t *testing.T) {
	t.Parallel()
	r := newSavedRig(t)
	encoded := base64.StdEncoding.EncodeToString([]byte("from " + customer + " whose other words stay"))
	r.look(r.capture("a.example", "GET / HTTP/1.1\r\n\r\n", page+encoded))
	r.ends(events.OK, "base64_decode", object{"content": encoded}, customer)
	r.hide(customer)
	_, resumed := r.restarted()
	for _, chat := range []*Chat{r.chat, resumed} {
		wantNotIn(t, r.next(chat), "Zelda")
		wantIn(t, r.next(chat), "] whose other words stay")
	}
}

func TestASavedResultKeepsNoPartOfAValueThatItsCutRanThrough(t *testing.T) {
	t.Parallel()
	r := newSavedRig(t)
	const before = "GET / HTTP/1.1\r\n\r\n" + page + "hello "
	token := strings.Repeat("1849302756", 3) // digits alone are not hidden for their looks
	r.capture("a.example", "GET / HTTP/1.1\r\n\r\n", page+"hello "+customer+" and "+token+" bye")
	r.ends(events.OK, "exchange_get", object{"id": 21, "offset": 0, "length": len(before) + 8}, "hello Zelda Qu\n")
	r.ends(events.OK, "exchange_get", object{"id": 21, "offset": len(before) + 6, "length": 30}, "Quill and "+token[:20])
	r.hide(customer)
	r.capture("a.example", "GET /?token="+token+" HTTP/1.1\r\n\r\n", "")
	_, resumed := r.restarted()
	wantNotIn(t, r.next(resumed), "Zelda", "Quill", token[:8])
	wantIn(t, r.next(resumed), "hello [REDACTED", "] and [REDACTED")
}

func TestAFiledIssueComesBackFromBurpAsAModelsText(t *testing.T) {
	t.Parallel()
	r := agentRig(t, standin.Agent{})
	r.hide("4711")
	r.ends(events.OK, "issue_create", r.filing(object{"detail": numbers() + " of " + customer}), "Issue created")
	r.demo.Burp.AddIssue(httpmsg.Issue{
		Name: "[AI] IDOR in orders", Detail: numbers() + " of " + customer, Severity: "HIGH", Confidence: "FIRM",
		Target: r.demo.Target, Path: "/api",
	}, r.shopRequest("/api?q="+url.QueryEscape(numbers())), nil)
	r.hide(customer)
	r.agent.engagement.Vault.SetMode(privacy.Strict)
	seen := r.inNewChat("scanner_issues", object{}) + r.inNewChat("proxy_http_history", object{})
	wantNotSingledOut(t, "the issue", seen)
	wantNotIn(t, seen, "Zelda", r.demo.Target.Host)
	wantIn(t, seen, "[AI] IDOR in orders")
}

func TestTheScopeConfirmsNoHiddenName(t *testing.T) {
	t.Parallel()
	r := newRig(t, func(s *config.Settings) { s.Scope.Include = []string{"*.falcon.example", "api.plain.example"} })
	r.hide("falcon")
	for _, guess := range []string{"www.falcon.example", "www.walrus.example"} {
		r.ends(events.Failed, "scope_check", object{"url": "https://" + guess + "/"}, "a part of the scope is hidden")
		r.refusedUnasked("http1_request",
			object{"content": "GET / HTTP/1.1", "targetHostname": guess, "targetPort": 443, "usesHttps": true},
			"a part of the scope is hidden")
	}
	r.look("what about api.plain.example?")
	r.ends(events.OK, "scope_check", object{"url": "https://api.plain.example/"}, "in_scope=true")
}

// The name has the shape of many words, which a model must still be able to read.
func TestHidingAShortNameLeavesTheWorkReadable(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.hide("acme")
	r.look("@14")
	const note = "the owner field shows that this rope order belongs to another user"
	r.ends(events.OK, "proxy_history_annotate", object{"regex": "/api/orders/1041", "note": note})
	wantNotIn(t, r.ends(events.OK, "http1_request", r.get("/search?q=%3Cimg+src%3Drope%3E"), "HTTP/1.1 200 OK", "src=rope"),
		"[REDACTED]")
	wantIn(t, r.inNewChat("exchange_get", object{"id": 14}), note)
}

// A guess that is part of a longer word, or at a password, is no look-alike, so it stays in plain sight.
func TestReadingASentRequestBackTellsNoRightGuessFromAWrongOne(t *testing.T) {
	t.Parallel()
	const guesses = "xfalconx/Summer2024x"
	varying := regexp.MustCompile(`:\w{10}\]|\w{10}: a .*|Date: .*|127.0.0.1:\d+`)
	var answers [2][]string
	for i, truth := range [][2]string{{"falcon", "Summer2024x"}, {"walrus", "Winter2025y"}} {
		r := newRig(t)
		r.hide(truth[0])
		r.capture("a.example", "POST / HTTP/1.1\r\n\r\npassword="+truth[1], "")
		for _, c := range []scriptedCall{
			{"http1_request", r.get("/search?q=" + guesses)},
			{"http1_request", r.get("/" + guesses + "?" + guesses + "=1&password=" + guesses)},
			{"exchange_replay", object{"id": 22, "query": object{"q": nil, "password": "Summer2024x"}}},
			{"exchange_replay", object{"id": 22}},
			{"proxy_history_annotate", object{"regex": "/search", "note": guesses}},
			{"issue_create", r.filing(object{"name": guesses, "exchangeIds": []int{23}})},
			{"exchange_get", object{"id": 22}}, {"exchange_get", object{"id": 25}}, {"exchange_diff", object{"a": 22, "b": 23}},
			{"endpoints", object{}}, {"site_map", object{}}, {"site_map_regex", object{"regex": "falcon|Summer"}},
			{"proxy_http_history", object{"filter": "~u falcon"}}, {"response_body_search", object{"regex": "falcon|Summer"}},
			{"ai_findings_recent", object{"id": 1}}, {"cookie_jar_get", object{"domain": guesses}},
		} {
			r.inNewChat(c.tool, c.arguments)
			answers[i] = append(answers[i], c.tool+": "+varying.ReplaceAllString(r.lastRequest().last(), ""))
		}
	}
	for i, right := range answers[0] {
		if wrong := answers[1][i]; right != wrong {
			t.Errorf("a right guess gets\n%s\nand a wrong one\n%s", right, wrong)
		}
	}
}

func TestARequestThatTheTesterEditedSinglesOutNoHiddenValue(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.hide("4711")
	r.says(calls("http1_request", r.get("/search?q="+url.QueryEscape(numbers()))))
	r.must(r.turnWith(t.Context(), "go", func(card *events.Card) {
		if strings.Contains(card.Editable, "X-Mine") {
			card.Decide(events.Approve)
		} else {
			card.Edit(strings.Replace(card.Editable, "\r\n", "\r\nX-Mine: 1\r\n", 1))
		}
	}).err)
	wantIn(t, r.lastRequest().last(), "X-Mine: 1", "200 OK")
	wantNotSingledOut(t, "the result", r.lastRequest().last())
}

func TestAClientCannotPassAHiddenValueOnToTheBackend(t *testing.T) {
	t.Parallel()
	r := newRig(t, unscoped)
	r.capture("a.example", "GET / HTTP/1.1\r\n\r\n", page+customer)
	client := r.client()
	wantIn(t, client.read("exchange_get", object{"id": 21}), customer)
	r.hide(customer)
	r.follows(parrot)
	client.decided(r.agent.Gateway.Cards(t.Context()), events.Approve, "ai_analyze", object{"text": "who is " + customer + "?"})
	wantIn(t, r.lastRequest().last(), "who is [REDACTED]?")
}

func TestAShortValueIsNotMistakenForPartOfAnAliasOrAPort(t *testing.T) {
	t.Parallel()
	for text, found := range map[string]bool{
		"http://host-0e4c487c4711.local/": false, "127.0.0.1:44711": false, "took 4711ms": false,
		"http://host-0e4c487c4711.local/?q=4711": true, "notify 4711son": true,
	} {
		if got := strings.Contains(withoutLookalikes(text, "4711"), "4711"); got != found {
			t.Errorf("4711 found in %q: %t", text, got)
		}
	}
}
