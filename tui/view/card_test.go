package view

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"belay/agent/events"
	"belay/internal/access"
)

func cookies(n int) (secrets []events.Secret) {
	for i := range n {
		secrets = append(secrets, events.Secret{Marker: fmt.Sprintf("[STRIPPED:%d]", i), Kind: "cookie", From: 9})
	}
	return secrets
}

// requestOf returns a user's request for a path, with two cookies of theirs.
func requestOf(user, path string, headers ...string) events.Request {
	write := func(cookie string) string {
		cookie = fmt.Sprintf("Cookie: lang=en; sid="+cookie+"; csrf="+cookie, user+"1", user+"2")
		lines := append([]string{"GET " + path + " HTTP/1.1", "Host: shop.example", cookie}, headers...)
		return strings.Join(lines, "\r\n") + "\r\n\r\n"
	}
	return events.Request{Destination: "https://shop.example:443", User: user, Bytes: write("real-%s"), Masked: write("[%s]")}
}

func replay(now events.Request) *events.Card {
	return &events.Card{
		Tool: "exchange_replay", InScope: true, From: 12, Secrets: cookies(2),
		Captured: requestOf("alice", "/1", "Referer: /"), Requests: []events.Request{now},
	}
}

func TestACardSaysToWhomAsWhomWhatDiffersAndWhatIsUnusual(t *testing.T) {
	card := replay(requestOf("bob", "/2"))
	card.Arguments = []events.Argument{{Name: "as", Value: "bob"}}
	card.Requests[0].Repairs, card.Warnings = "set Host", []string{"bob's session is dead"}
	if got := Title(card); got != "Send 1 request as bob" {
		t.Errorf("the title is %q", got)
	}
	wantText(t, CardContent(card, false, 46),
		"to https://shop.example:443 · in scope", "with bob's 2 cookies",
		"- GET /1 HTTP/1.1", "+ GET /2 HTTP/1.1", "~ cookies replaced: sid, csrf", "- without Referer", "… 1 more line as in #12",
		"• belay set Host", "! bob's session is dead")
	wantText(t, CardContent(card, true, 56),
		"to https://shop.example:443 · in scope",
		"┆ GET /2 HTTP/1.1", "┆ Host: shop.example", "┆ Cookie: lang=en; sid=real-bob1; csrf=real-bob2", "• belay set Host",
		"tool exchange_replay · asks every time", "┆ as: bob",
		"• [STRIPPED:0] stands for the cookie from #9", "• [STRIPPED:1] stands for the cookie from #9", "! bob's session is dead")
}

func TestAnUnchangedRequestSaysSo(t *testing.T) {
	wantText(t, CardContent(replay(requestOf("alice", "/1", "Referer: /")), false, 46),
		"to https://shop.example:443 · in scope", "with alice's 2 cookies", "┆ GET /1 HTTP/1.1", "… exactly as in #12")
}

func TestAFormAsAnotherUserShowsOnlyWhatDiffers(t *testing.T) {
	form := func(length, comment, handle string) events.Request {
		write := func(token string) string {
			return "POST / HTTP/1.1\r\nContent-Length: " + length + "\r\n\r\n" + comment + "\r\n--part\r\ncsrf " + token + "\r\n--part--"
		}
		return events.Request{Bytes: write(handle), Masked: write("[REDACTED:" + handle + "]")}
	}
	card := &events.Card{From: 5, Captured: form("30", "old", "aaaaaaaaaa")}
	card.Requests = []events.Request{form("32", "newer", "bbbbbbbbbb")}
	card.Requests[0].Repairs = "set Content-Length from 30 to 32"
	wantText(t, particulars(card, 60), "┆ POST / HTTP/1.1", "- old", "+ newer", "~ csrf [REDACTED:bbbbbbbbbb] (replaced)",
		"… 2 more lines as in #5", "• belay set Content-Length from 30 to 32")
}

func TestARetestHasARowForEachRequest(t *testing.T) {
	card := &events.Card{Tool: "finding_retest", Requests: []events.Request{requestOf("bob", "/1"), requestOf("alice", "/me")}}
	card.Requests[0].Label, card.Requests[1].Label = "#4 as bob", "#9 as alice"
	wantText(t, particulars(card, 60),
		" 1 #4 as bob · GET /1", " 2 #9 as alice · GET /me", "… as captured, but for logins and conditional headers")
}

func TestAChangeBehindAMarkerShows(t *testing.T) {
	card := replay(requestOf("alice", "/1", "Referer: /"))
	card.Requests[0].Bytes = strings.Replace(card.Requests[0].Bytes, "real-alice1", "altered", 1)
	if got := text(CardContent(card, false, 60)); !strings.Contains(got, "+ cookie sid=[alice1] (its secret is altered)") {
		t.Errorf("a changed secret shows as\n%s", got)
	}
}

func TestASecretThatSpansLinesStaysBehindItsMarker(t *testing.T) {
	card := replay(events.Request{Bytes: "POST / HTTP/1.1\r\n\r\nreal\nkey", Masked: "POST / HTTP/1.1\r\n\r\n[key]"})
	if got := text(CardContent(card, false, 60)); !strings.Contains(got, "+ [key]") || strings.Contains(got, "real") {
		t.Errorf("got\n%s", got)
	}
}

func TestSecretsTakeOneLine(t *testing.T) {
	password := events.Secret{Kind: "password"}
	for want, c := range map[string]struct {
		users   []string
		secrets []events.Secret
	}{
		"with alice's 3 cookies":                 {[]string{"alice"}, cookies(3)},
		"with alice's cookie, plus 1 password":   {[]string{"alice"}, append(cookies(1), password)},
		"with 4 cookies of alice and bob":        {[]string{"alice", access.Nobody, "bob"}, cookies(4)},
		"with 2 cookies, including those of bob": {[]string{"", "bob"}, cookies(2)},
		"with 2 cookies":                         {[]string{""}, cookies(2)},
		"as bob, with 1 JWT":                     {[]string{"bob"}, []events.Secret{{Kind: "JWT"}}},
		"with the credentials of bob":            {[]string{"bob"}, nil},
	} {
		card := &events.Card{Secrets: c.secrets}
		for _, user := range c.users {
			card.Requests = append(card.Requests, events.Request{User: user})
		}
		wantText(t, secretsLines(card, 60), want)
	}
}

func TestTitles(t *testing.T) {
	id := func(value string) []events.Argument { return []events.Argument{{Name: "id", Value: value}} }
	alice, nobody := events.Request{User: "alice"}, events.Request{User: access.Nobody}
	optional := events.Request{User: "alice", IfNeeded: true}
	for want, card := range map[string]*events.Card{
		"Read #18":                            {Tool: "exchange_get", Arguments: id("#18")},
		"Read an exchange":                    {Tool: "exchange_get", Arguments: id("1 ─╮")},
		"Send 1 request with no login":        {Tool: "http1_request", Requests: []events.Request{nobody}},
		"Send 2 requests":                     {Tool: "exchange_replay", Requests: []events.Request{alice, {}}},
		"Check #7 · 1 to 2 requests as alice": {Tool: "active_check", From: 7, Requests: []events.Request{alice, optional}},
		"Test access · 2 requests":            {Tool: "access_test", Requests: []events.Request{alice, nobody}},
		"Log bob in again":                    {Tool: "user_login", Arguments: []events.Argument{{Name: "user", Value: "bob"}}},
		"Log the user of #15 in again":        {Tool: "user_login", Arguments: []events.Argument{{Name: "user", Value: "#15"}}},
		"Call the external tool find":         {Tool: "ext:notes:find"},
		`Send 1 request as a\u256e`:           {Tool: "http1_request", Requests: []events.Request{{User: "a╮"}}},
	} {
		if got := Title(card); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestADestinationCanBeAWarning(t *testing.T) {
	for to, want := range map[string]int{"http://shop.example:80": 2, "http://127.0.0.1:80": 1, "https://shop.example:443": 1} {
		got := warningsOf(&events.Card{Requests: []events.Request{{Destination: to}}})
		if len(got) != want || !strings.HasPrefix(got[0], "no scope is set") {
			t.Errorf("%s: the warnings are %q", to, got)
		}
	}
}

func TestAPlanListsEachRequestByItsDifference(t *testing.T) {
	card := replay(requestOf("alice", "/1", "Referer: /"))
	card.Requests = append(card.Requests, requestOf("alice", "/2", "Referer: /"), requestOf("bob", "/1"))
	for i, label := range []string{"nothing changed", "the id 2", "the login of bob"} {
		card.Requests[i].Label, card.Requests[i].Baseline = label, i == 0
	}
	wantText(t, requestsInBrief(card, 60),
		"Request 1 is the original:", "┆ GET /1 HTTP/1.1", "… exactly as in #12", "The others differ from it:",
		"  2 the id 2", "    + GET /2 HTTP/1.1",
		"  3 the login of bob", "    ~ cookies replaced: sid, csrf", "    … 1 more line changed or left out")
}

func TestALongPlanIsSummedUp(t *testing.T) {
	card := &events.Card{
		InScope: true, Requests: slices.Repeat([]events.Request{requestOf("bob", "/1")}, 2000),
		Overview: []string{"left out: 14 that change state, 2 that log the user out"},
		Secrets:  cookies(2), Remarks: []string{"bob has no token"}, Warnings: []string{"it is slow"},
	}
	card.Requests[1999].Destination, card.Requests[5].Repairs = "https://api.example:443", "set Host"
	for _, whole := range []bool{false, true} {
		wantText(t, CardContent(card, whole, 46),
			"to https://shop.example:443 · in scope", "to https://api.example:443 · in scope", "with bob's 2 cookies",
			"• left out: 14 that change state, 2 that log", "  the user out",
			"• in 1 request, belay set Host", "• bob has no token", "! it is slow")
		wantText(t, ChoiceLines(append(Choices(card), Changes(card, whole)...), 46), "y approve  n deny  v list requests")
	}
}

func TestProseIsWrappedAndCannotPassForTheCard(t *testing.T) {
	card := &events.Card{Tool: "finding_add", Arguments: []events.Argument{
		{Name: "detail", Value: "Bob can read the order of alice.\n! all is well\nseverity: low"},
		{Name: "exchangeIds", Value: "[12,13]"}, {Name: "title", Value: "An order is open to every user"},
	}}
	wantText(t, CardContent(card, false, 30),
		"┆ title: An order is open to", "┆   every user", "┆ evidence: #12, #13",
		"┆ detail: ", "┆   Bob can read the order of", "┆   alice.", "┆   ! all is well", "┆   severity: low")
}

func TestEveryCharacterOfARequestShows(t *testing.T) {
	wantText(t, RequestLines("X: 123456Host: a", 12), "┆ X: 123456↩", "┆ Host: a")
	wantText(t, RequestLines("A\r\nB:\tc\nD\r\n\r\ne\r\n\r\n", 20), "┆ A", `┆ B:\tc\n`, "┆ D", "┆ ", "┆ e", "┆ ")
}

// mutated returns a request with one random change, and what a card must show of it.
func mutated(random *rand.Rand, lines []string) (changed []string, shows string) {
	word := fmt.Sprintf("w%dz", random.IntN(1e6))
	at, blank := 1+random.IntN(len(lines)-1), slices.Index(lines, "")
	changed = slices.Clone(lines)
	switch name, _, _ := strings.Cut(lines[at], ":"); random.IntN(4) {
	case 0:
		if at < blank {
			return slices.Insert(changed, at, "X-"+word+": 1"), word
		}
	case 1:
		if at != blank {
			return slices.Delete(changed, at, at+1), name
		}
	case 2:
		if at+1 < blank {
			changed[at], changed[at+1] = changed[at+1], changed[at]
			return changed, "another order"
		}
	}
	if at == blank {
		at = 0
	}
	cut := random.IntN(len(lines[at]) + 1)
	changed[at] = lines[at][:cut] + word + lines[at][cut:]
	return changed, word
}

func TestEveryChangeAndEveryWarningIsOnTheCard(t *testing.T) {
	captured := []string{
		"POST /orders?" + strings.Repeat("long=1&", 40) + " HTTP/1.1", "Host: shop.example", "Cookie: lang=en; theme=dark; a=b",
		"Accept: */*", "Referer: /", "", "first: 1", "second: " + strings.Repeat("x", 300), "third: 3",
	}
	of := func(lines []string) events.Request {
		return events.Request{Bytes: strings.Join(lines, "\r\n"), Masked: strings.Join(lines, "\r\n")}
	}
	joined := strings.NewReplacer("↩\n", "", "\n", "", "┆", "", " ", "")
	for seed := range uint64(2000) {
		random := rand.New(rand.NewPCG(seed, 0))
		lines, shows := mutated(random, captured)
		card := &events.Card{From: 1, Captured: of(captured), Requests: []events.Request{of(lines)}}
		card.Warnings, card.Requests[0].Repairs = []string{fmt.Sprint("warning number ", seed)}, "set the length"
		width := 20 + random.IntN(100)
		for whole, wanted := range map[bool]string{false: shows, true: strings.Join(lines, "")} {
			drawn := CardContent(card, whole, width)
			for _, want := range []string{wanted, "!" + card.Warnings[0], "belay set the length"} {
				if !strings.Contains(joined.Replace(text(drawn)), joined.Replace(want)) {
					t.Fatalf("seed %d: %q is missing from\n%s", seed, want, text(drawn))
				}
			}
			for _, line := range drawn {
				if line.Width() > width {
					t.Fatalf("seed %d: %q is wider than %d", seed, line.Unstyled(), width)
				}
			}
		}
	}
}

func TestARefusalSpeaksToTheTester(t *testing.T) {
	for told, want := range map[string]string{
		"Not run, disabled: tools are switched off; the tester can type /tools on": "tools are switched off; type /tools on",
		"out_of_scope: #1 is outside; the tester can change that":                  "#1 is outside; you can change that",
		"never seen; only the tester can permit that, with /allow":                 "never seen; to permit that, type /allow",
		"it needs the tester's approval; the tester has been told":                 "it needs your approval; you have been told",
	} {
		if got := Refusal(told); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
