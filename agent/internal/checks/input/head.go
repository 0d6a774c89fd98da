package input

import (
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"belay/agent/internal/request"
	"belay/internal/endpoint"
	"belay/internal/httpmsg"
	"belay/privacy"
)

// addSegments adds the segments that the template says vary. The last may vary too, though one example does not show that.
func (f *finder) addSegments(pathAndQuery, template string) {
	texts, _ := endpoint.Split(pathAndQuery)
	slots, _ := endpoint.Split(template)
	last := len(texts) - 1
	if last > 0 && texts[last] == "" {
		last--
	}
	for i, text := range texts {
		varies := len(slots) > 0 && strings.Contains(slots[min(i, len(slots)-1)], "{")
		if text == "" || !varies && (i != last || i == 0) {
			continue
		}
		f.add("path", Input{
			Kind: Segment, Name: strconv.Itoa(i + 1), Value: httpmsg.Unescape(withoutFormat(text), false), Incidental: !varies,
			change: func(raw, text string) (string, bool) { return changeSegment(raw, i, text) },
		})
	}
}

// withoutFormat returns 12 for 12.json, and any other segment whole.
func withoutFormat(segment string) string {
	if stem := strings.TrimSuffix(segment, path.Ext(segment)); strings.Trim(stem, "0123456789") == "" && stem != "" {
		return stem
	}
	return segment
}

func changeSegment(raw string, i int, text string) (string, bool) {
	m := httpmsg.Parse([]byte(raw))
	texts, starts := endpoint.Split(m.Path())
	at := strings.LastIndex(m.Line, m.Path()+" ")
	if i >= len(texts) || at < 0 {
		return "", false
	}
	start := at + starts[i]
	return splice(raw, start, start+len(withoutFormat(texts[i])), text, url.PathEscape), true
}

// inHeader encodes only what would end a header, since most applications read headers and cookies as they are.
func inHeader(text string) string { return strings.NewReplacer("\r", "%0D", "\n", "%0A").Replace(text) }

func (f *finder) addCookies(m httpmsg.Message, plain map[string]string) {
	for p := range m.Params() {
		value, isPlain := plain[p.Name]
		if p.Type != httpmsg.InCookie || !isPlain {
			continue
		}
		change := changeParam(p, func(raw string, p httpmsg.Param, text string) string {
			return splice(raw, p.Start, p.End, text, func(piece string) string { return strings.ReplaceAll(inHeader(piece), ";", "%3B") })
		})
		f.add("cookie", Input{Kind: Cookie, Name: p.Name, Value: value, change: change})
	}
}

func (f *finder) addHeaders(m httpmsg.Message) {
	for _, h := range m.Headers {
		name := strings.ToLower(h.Name)
		if isProtocolHeader(name) || privacy.IsCredential(h) {
			continue
		}
		change := func(raw, text string) (string, bool) {
			r, err := request.Read(raw)
			if err != nil || r.Values(h.Name) == nil {
				return "", false
			}
			r.Set(h.Name, fill(text, r.Get(h.Name), inHeader))
			return r.String(), true
		}
		isBrowsers := name == "referer" || name == "user-agent"
		f.add("header", Input{Kind: Header, Name: h.Name, Value: h.Value, Incidental: isBrowsers, change: change})
	}
}

// isProtocolHeader reports whether a header, in lower case, steers HTTP or the browser and is no data for an application.
// Those that name a host are among them: a cache could serve the answer to a probe in one to other people.
func isProtocolHeader(name string) bool {
	names := strings.Fields(`host cookie cookie2 connection keep-alive te trailer transfer-encoding upgrade expect range
		cache-control pragma priority origin dnt via forwarded purpose upgrade-insecure-requests x-requested-with x-forwarded-host
		x-forwarded-proto x-forwarded-port x-original-url x-rewrite-url traceparent tracestate baggage sentry-trace`)
	prefixes := strings.Fields(`: accept content- sec- if- proxy- access-control- x-http-method x-method`)
	return slices.Contains(names, name) ||
		slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}
