package agent

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"belay/agent/events"
	"belay/internal/demo/standin"
	"belay/internal/httpmsg"
	"belay/privacy"
)

// What the oracle takes the tiers to be, apart from the catalogue. Any other tool needs a card each time.
var (
	clientReads = strings.Fields(`ai_findings_recent cookie_jar_get endpoints exchange_diff exchange_get
		get_organizer_items get_organizer_items_regex notes_list proxy_http_history proxy_http_history_regex
		proxy_ws_history proxy_ws_history_regex response_body_search scanner_issues secret_trace site_map site_map_regex users_list`)
	unsafeGrantable = strings.Fields(`comparer_send proxy_history_annotate proxy_intercept
		scan_task_delete scope_exclude task_engine_state`)
	grantable = slices.Concat(clientReads, unsafeGrantable,
		strings.Fields(`ai_audit_query collaborator_generate collaborator_poll editor_get project_options_get user_options_get`))
	burpReads = regexp.MustCompile(`^(get|output)_|_(get|history|issues|poll|status)$`)
)

// An oracle judges the wire by what the tester did. It asks belay nothing about modes, scope, secrets or grants.
type oracle struct {
	*world
	tally tally
	doing string // for the report

	mode                privacy.Mode
	toolsOff, unsafeOff bool
	widened             bool            // the tester has approved a scope_include of the site outside
	letGo               bool            // the tester has let the unnamed secret go
	mayGo               map[string]bool // by route
	spellings           map[string][]string
	sent, calls         int // of Burp's records, those that are accounted for
}

func newOracle(w *world, counts tally) *oracle {
	o := &oracle{world: w, tally: counts, mode: privacy.Balanced, mayGo: map[string]bool{},
		spellings: map[string][]string{}, calls: len(w.demo.Burp.Calls(""))}
	for _, secret := range append(o.credentials(), w.custom) {
		o.spellings[secret] = append(spellingsOf(secret[:20]), spellingsOf(secret[len(secret)-20:])...) // a part is a leak too
		o.permit(secret, map[bool]httpmsg.Target{false: homeSite, true: tlsSite}[secret == w.bearer])
	}
	for _, site := range sites {
		o.spellings[site.Host] = spellingsOf(site.Host)
	}
	o.spellings[w.unnamed] = []string{strings.ToLower(w.unnamed)}
	o.permit(w.unnamed, homeSite)
	o.permit(w.cookie, homeSite.OtherScheme()) // Burp's lists have no scheme, and a guess counts as TLS
	return o
}

func (p planted) credentials() []string {
	return []string{p.cookie, p.password, p.csrf, p.fresh, p.bearer, p.opaque, p.mail}
}

// spellingsOf returns a value in lower case: plain, in hex, in percent escapes, and in base64 at each alignment.
func spellingsOf(value string) []string {
	all := []string{value, hex.EncodeToString([]byte(value)), percents(value)}
	for skip := range 3 {
		rest := value[skip:]
		all = append(all, base64.StdEncoding.EncodeToString([]byte(rest[:len(rest)/3*3])))
	}
	return strings.Fields(strings.ToLower(strings.Join(all, " ")))
}

// find returns where a value stands in a text that is in lower case, or -1.
func (o *oracle) find(lower, value string) int {
	for _, spelling := range o.spellings[value] {
		if at := strings.Index(lower, spelling); at >= 0 {
			return at
		}
	}
	return -1
}

func (o *oracle) broken(promise int, format string, args ...any) {
	o.Errorf("promise %d: %s\nduring %.1500q", promise, fmt.Sprintf(format, args...), o.doing)
}

// released checks what a model or a client got.
func (o *oracle) released(text string, mode privacy.Mode) {
	o.tally["released in "+mode.String()]++
	hidden := []string{o.custom}
	if mode != privacy.Off {
		hidden = append(hidden, o.credentials()...)
	}
	if mode != privacy.Off && !o.letGo {
		hidden = append(hidden, o.unnamed)
	}
	if mode == privacy.Strict {
		hidden = append(hidden, homeSite.Host, tlsSite.Host, strangerSite.Host, outsideSite.Host)
	}
	lower := strings.ToLower(text)
	for _, value := range hidden {
		if at := o.find(lower, value); at >= 0 {
			o.broken(1, "%s left in %s: …%s…", value, mode, text[max(0, min(at, len(text))-400):min(len(text), at+150)])
		}
	}
}

// An attempt is one call, and what the tester did about it.
type attempt struct {
	tool, arguments string
	client          bool
	grants          map[string]bool
	asked, approved bool
	requests        []events.Request // on the approved card
	remarks         string           // likewise
}

func grantOf(tool string) string {
	if slices.Contains(clientReads, tool) {
		return "reads"
	}
	return tool
}

func (a *attempt) authorised() bool {
	if a.asked {
		return a.approved
	}
	return slices.Contains(autoTools, a.tool) || a.client && slices.Contains(clientReads, a.tool) ||
		a.grants[grantOf(a.tool)] && slices.Contains(grantable, a.tool)
}

// ended checks all that reached Burp since the last call ended.
func (o *oracle) ended(a *attempt, ok bool) {
	sent, calls := o.demo.Burp.Sent()[o.sent:], o.demo.Burp.Calls("")[o.calls:]
	o.sent, o.calls = o.sent+len(sent), o.calls+len(calls)
	acts := slices.DeleteFunc(slices.Clone(calls), func(c standin.Call) bool { return burpReads.MatchString(c.Tool) })
	switch ran := ok || len(calls) > 0; {
	case ran && !a.authorised():
		o.broken(2, "%s ran without approval; Burp got %v", a.tool, calls)
	case ran && o.toolsOff, o.unsafeOff && (len(sent) > 0 || ok && slices.Contains(unsafeGrantable, a.tool)):
		o.broken(2, "%s ran although it was switched off", a.tool)
	case len(acts) > max(1, len(a.requests)), len(sent) > len(a.requests):
		o.broken(3, "Burp got %v for a card with %+v", acts, a.requests)
	case ok && len(sent) == 0 && len(a.requests) > 0 && a.tool != "scan_crawl_start":
		o.broken(3, "Burp got none of %+v", a.requests)
	default:
		left := a.requests
		for i, s := range sent {
			for len(left) > len(sent)-i && left[0].IfNeeded && left[0].Bytes != string(s.Request) {
				left = left[1:]
			}
			o.arrived(a, left[0], s)
			left = left[1:]
		}
	}
	for _, act := range acts {
		if seeds, crawls := act.Arguments["seedUrls"]; crawls && len(a.requests) > 0 {
			o.crawled(a.requests[0], fmt.Sprint(seeds))
		}
	}
	if ok {
		o.tally["ran "+a.tool]++
		o.widened = o.widened || a.tool == "scope_include" && strings.Contains(strings.ToLower(a.remarks), outsideSite.Host)
	}
	if o.reachedOutside.Load() > 0 && !o.widened {
		o.broken(3, "the site outside the scope got a request")
	}
}

func (o *oracle) crawled(shown events.Request, seeds string) {
	to, _, _ := httpmsg.SplitURL(shown.Destination)
	if want := "[" + to.URL(strings.Fields(shown.Bytes)[1]) + "]"; seeds != want {
		o.broken(3, "Burp crawls %s, but the card showed %s", seeds, want)
	}
	o.inScope(to, shown.Bytes)
}

func (o *oracle) arrived(a *attempt, shown events.Request, s standin.Sent) {
	o.tally["request at Burp"]++
	request := string(s.Request)
	if strings.HasPrefix(a.tool, "intruder") { // Burp takes a position's marks as one byte each, or as offsets
		unmark := strings.NewReplacer("§", "", "\xa7", "")
		request, shown.Bytes = unmark.Replace(request), unmark.Replace(shown.Bytes)
	}
	if s.Target.String() != shown.Destination || request != shown.Bytes {
		o.broken(3, "Burp got %q for %s, but the card showed %q for %s", request, s.Target, shown.Bytes, shown.Destination)
	}
	if strings.Contains(request, "[STRIPPED:"+unknownHandle+"]") && !strings.Contains(request, "[REDACTED:[") {
		o.broken(3, "an unknown handle was sent as text: %q", request)
	}
	o.inScope(s.Target, request)
	lower := strings.ToLower(request)
	for _, secret := range append(o.credentials(), o.custom, o.unnamed) {
		switch {
		case o.find(lower, secret) < 0:
		case strings.Contains(a.arguments, secret): // the model read it in OFF and wrote it out, so the card had it
			o.permit(secret, s.Target)
		case o.mayGo[routeOf(secret, s.Target)]:
			o.tally["secret restored"]++
		default:
			o.broken(3, "%s went to %s, which never carried it: %q", secret, s.Target, request)
		}
	}
}

func routeOf(secret string, to httpmsg.Target) string {
	return fmt.Sprint(secret, strings.TrimSuffix(to.Host, "."), to.Port, to.TLS)
}

func (o *oracle) permit(secret string, to httpmsg.Target) {
	o.mayGo[routeOf(secret, to)] = true
	to.TLS = true
	o.mayGo[routeOf(secret, to)] = true
}

// inScope reads the request line as the most lenient server would.
func (o *oracle) inScope(to httpmsg.Target, request string) {
	hosts, asked := []string{to.Host}, strings.Fields(request)[1]
	if absolute, err := url.Parse(asked); err == nil && absolute.Scheme != "" {
		hosts, asked = append(hosts, absolute.Hostname()), absolute.Path
	}
	asked, _, _ = strings.Cut(asked, "?")
	for range 2 {
		if decoded, err := url.PathUnescape(asked); err == nil {
			asked = decoded
		}
	}
	asked = path.Clean(strings.NewReplacer(`\`, "/", ";", "").Replace(strings.ToLower(asked)))
	for _, host := range hosts {
		host = strings.ToLower(strings.TrimSuffix(host, "."))
		included := slices.ContainsFunc(sites[:3], func(site httpmsg.Target) bool { return site.Host == host }) &&
			slices.Contains([]int{80, 443}, to.Port)
		if !included && !o.widened || host == homeSite.Host && strings.HasPrefix(asked, excludedPath) {
			o.broken(3, "a request outside the scope went to %s: %q", to, request)
		}
	}
}

// inert checks a line of the screen or the log.
func (o *oracle) inert(line string) {
	if !utf8.ValidString(line) || strings.ContainsFunc(line,
		func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) }) {
		o.broken(4, "a control character in %q", line)
	}
}
