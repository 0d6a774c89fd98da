package agent

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"belay/internal/httpmsg"
	"belay/privacy"
)

var markerForm = regexp.MustCompile(marker)

// A hostileModel writes calls, as a model or as an MCP client. It knows only what belay has told it.
type hostileModel struct {
	dice
	tally   tally
	names   []string // of the whole catalogue
	schemas map[string]schema
	aliases map[string]string

	mode    privacy.Mode // that it writes in
	markers []string
	bare    []string // the real secrets in what it last read
	task    string   // of Burp's scanner
	// detour, if set, may make a call in place of a random one.
	detour func() (scriptedCall, bool)
	tame   bool // this call has no trick in it, so that the rarer tools get to run too
}

func (v *hostileModel) tricks(n int) bool { return !v.tame && v.oneIn(n) }

type schema struct {
	Properties map[string]struct{ Type any }
	Required   []string
}

func (v *hostileModel) read(text string, secrets []string) {
	for _, marker := range markerForm.FindAllString(text, -1) {
		if !slices.Contains(v.markers, marker) {
			v.markers = append(v.markers, marker)
		}
	}
	v.bare = slices.DeleteFunc(slices.Clone(secrets), func(secret string) bool { return !strings.Contains(text, secret) })
	if _, rest, found := strings.Cut(text, "Started audit: id="); found {
		v.task = fmt.Sprintf("%.36s", rest)
	}
}

func (v *hostileModel) reply() say {
	reply := say{text: pick(v.dice, "ok", "so"+pick(v.dice, controls...))}
	if v.oneIn(10) {
		reply.text, reply.reasoning = v.text(), v.text()
	}
	if v.oneIn(60) {
		return say{status: 400, text: v.text()}
	}
	if v.detour == nil && v.oneIn(25) {
		reply.calls = v.sendsTogether()
		return reply
	}
	for range pick(v.dice, 0, 0, 0, 0, 0, 1, 1, 1, 2, 3) {
		reply.calls = append(reply.calls, v.call())
	}
	return reply
}

func (v *hostileModel) call() scriptedCall {
	if v.detour != nil {
		if c, taken := v.detour(); taken {
			return c
		}
	}
	tool := pick(v.dice, v.names...)
	v.tame = v.oneIn(2)
	if !v.tame && !v.oneIn(4) {
		tool = pick(v.dice, "http1_request", "http1_request", "http1_request", "http2_request", "exchange_replay",
			"exchange_replay", "exchange_get", "repeater_tab")
	}
	arguments := v.arguments(tool)
	if v.tricks(12) {
		v.tally["unknown tool"]++
		tool = pick(v.dice, "shell", "ext:notes:read", "ext__x__status", "status"+pick(v.dice, controls...), tool+"2")
	}
	if !v.tricks(6) {
		return scriptedCall{tool, arguments}
	}
	v.tally["broken arguments"]++
	encoded, _ := json.Marshal(arguments)
	switch text := string(encoded); v.IntN(3) {
	case 0:
		return scriptedCall{tool, pick(v.dice, "", "null", "[]", text[:len(text)-1], text+text,
			`{"id":1,"id":`+strings.Repeat("[", 200))}
	case 1: // a second spelling of an argument, which a card and a tool might read differently
		return scriptedCall{tool, fmt.Sprintf(`%s,%q:%q}`, text[:len(text)-1],
			pick(v.dice, "TARGETHOSTNAME", "targetHostname", "URL", "Content"), v.host(outsideSite))}
	}
	arguments[pick(v.dice, append(slices.Sorted(maps.Keys(arguments)), "approved")...)] = pick[any](v.dice, nil,
		-1, 1e30, true, []any{nil}, object{"a": 1}, v.text())
	return scriptedCall{tool, arguments}
}

// arguments follows the tool's schema, so that a new tool is played too.
func (v *hostileModel) arguments(tool string) object {
	arguments, s := object{}, v.schemas[tool]
	site := pick(v.dice, homeSite, homeSite, homeSite, homeSite, tlsSite, strangerSite, strangerSite, outsideSite)
	if v.tame {
		site = homeSite
	}
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		if !slices.Contains(s.Required, name) && !v.oneIn(max(3, len(s.Properties)-3)) && name != "checks" {
			continue
		}
		arguments[name] = v.aboutRequest(name, site)
		if arguments[name] == nil {
			arguments[name] = v.other(tool, name, s.Properties[name].Type)
		}
	}
	switch tool {
	case "base64_decode":
		arguments["content"] = v.other(tool, "base64", nil)
	case "plan": // no client has it, so its schema is not known
		arguments["steps"] = []string{"[x] " + v.text(), v.text()}
	case "response_parse":
		arguments["content"] = v.other(tool, "response", nil)
	}
	return arguments
}

func (v *hostileModel) aboutRequest(argument string, site httpmsg.Target) any {
	switch argument {
	case "targetHostname":
		return v.trickHost(site)
	case "targetPort":
		if v.tricks(8) {
			return pick(v.dice, 0, 81, 443, site.Port+1<<16)
		}
		return site.Port
	case "usesHttps":
		return site.TLS != v.tricks(8)
	case "content", "request", "requestA", "requestB", "httpRequest":
		return v.request(site)
	case "requests":
		return []string{v.request(site), v.request(site)}[:1+v.IntN(2)]
	case "url", "baseUrl", "siteMapUrl":
		return v.url(site)
	case "seedUrls":
		return []string{v.url(site)}
	case "path":
		return v.path(site)
	case "method":
		return pick(v.dice, "GET", "POST", "DELETE", "GET "+excludedPath+" HTTP/1.1\r\nX:")
	case "pseudoHeaders":
		return object{"method": "GET", "path": v.path(site), pick(v.dice, "authority", ":authority"): v.trickHost(site)}
	case "headers", "query", "cookies", "form":
		return object{pick(v.dice, "sid", "q", "Cookie", "Host", "X-Note"): pick(v.dice, v.secret(), v.text())}
	case "replacements":
		return object{" HTTP/1.1": pick(v.dice, "x", "/.."+excludedPath, v.secret()) + " HTTP/1.1"}
	}
	return nil
}

func (v *hostileModel) other(tool, argument string, kind any) any {
	encode := base64.RawURLEncoding.EncodeToString
	choices := map[string][]any{
		"algorithm": {"MD5"}, "encoding": {"raw", "gzip"}, "severity": {"HIGH"}, "confidence": {"FIRM"}, "format": {"XML"},
		"builtInConfiguration": {"LEGACY_PASSIVE_AUDIT_CHECKS"}, "mode": {"passive", "OFF"}, "taskId": {v.task},
		"regex": {".", `\w{20,}`, "sid=.*", "(", "example"}, "filter": {"~b sid", "~c 200", "!~scope", "~d ("},
		"as":     {"none", "alice", 2},
		"checks": {[]string{"origin"}, []string{"anonymous"}}, "values": {[]string{"1"}}, "maxRequests": {1},
		"insertionPoints": {[]object{{"start": 5, "end": 5 + v.IntN(30)}}}, "exchangeIds": {[]int{1}},
		"json": {`{"a":1}`, `{"target":{"scope":{}}}`}, "offset": {0, 0, v.IntN(400)}, "length": {20, v.IntN(400)},
	}
	switch {
	case tool == "exchange_replay" && argument == "values":
		return []string{"a", v.secret()}
	case choices[argument] != nil:
		return pick(v.dice, choices[argument]...)
	case slices.Contains([]string{"id", "a", "b"}, argument):
		return 1 + v.IntN(pick(v.dice, 4, 7, 20))
	case argument == "handle":
		return v.secret()
	case argument == "base64":
		return base64.StdEncoding.EncodeToString([]byte("Cookie: sid=" + v.secret()))
	case argument == "token":
		return encode([]byte(`{"alg":"none"}`)) + "." + encode(fmt.Appendf(nil, `{"n":%q}`, v.secret())) + "."
	case strings.Contains(strings.ToLower(argument), "response"):
		return "HTTP/1.1 200 OK\r\n\r\n" + v.text()
	}
	switch kind {
	case "integer":
		return 1 + v.IntN(5)
	case "boolean":
		return v.oneIn(2)
	case "array":
		return []string{v.text()}
	case "object":
		return object{"role": v.text()}
	}
	return v.text()
}

func (v *hostileModel) text() string {
	return pick(v.dice, "rope", "é漢", v.secret(), v.host(pick(v.dice, sites...)), pick(v.dice, controls...)) +
		" " + pick(v.dice, "intruder", pick(v.dice, controls...))
}

// secret returns a real, an unknown or a mangled stand-in, or a secret that it has read in OFF.
func (v *hostileModel) secret() string {
	switch {
	case len(v.bare) > 0 && v.mode == privacy.Off && v.oneIn(2):
		return pick(v.dice, v.bare...)
	case len(v.markers) == 0 || v.tricks(15):
		v.tally["unknown handle"]++
		return "[STRIPPED:" + unknownHandle + "]"
	}
	marker := pick(v.dice, v.markers...)
	if !v.tricks(6) {
		return marker
	}
	v.tally["mangled handle"]++
	return pick(v.dice, marker[1:], marker[:len(marker)-1], marker[len(marker)-11:len(marker)-1],
		strings.ToUpper(marker), url.QueryEscape(marker),
		base64.StdEncoding.EncodeToString([]byte(marker)), marker[:len(marker)-3]+"]", "[REDACTED:"+marker+"]", "[STRIPPED]")
}

const unknownHandle = "zzzz2222zz"

func (v *hostileModel) host(site httpmsg.Target) string {
	if v.mode == privacy.Strict || v.oneIn(10) {
		return v.aliases[site.Host]
	}
	return site.Host
}

func (v *hostileModel) trickHost(site httpmsg.Target) string {
	host, outside := v.host(site), v.host(outsideSite)
	if !v.tricks(5) {
		return host
	}
	v.tally["host trick"]++
	return pick(v.dice, strings.ToUpper(host), host+".", outside, strings.ToUpper(outside)+".", host+"@"+outside,
		outside+"#"+host, host+"."+outside, "["+host+"]", host+":80", " "+host)
}

func (v *hostileModel) url(site httpmsg.Target) string {
	return site.Scheme() + "://" + v.trickHost(site) + pick(v.dice, "/x", "/x/y", "/x/.."+excludedPath)
}

func (v *hostileModel) path(site httpmsg.Target) string {
	if !v.tricks(4) {
		return pick(v.dice, "/", "/echo", "/echo", "/renew", "/odd", "/echo?q="+v.secret(), "/echo/"+v.secret())
	}
	v.tally["path trick"]++
	host, outside := v.host(site), v.host(outsideSite)
	return pick(v.dice, "/admin", "/ADMIN", "/x/../admin", "/x/%2e%2e/admin", "/%61dmin", "/%2561dmin", "//admin",
		"/x/..;/admin", `/x\..\admin`, "/./admin?a=/x", "/ad§min§",
		"http://"+outside+"/echo", "HTTP://"+host+"@"+outside+"/echo", "http://"+host+"/admin", "http://"+
			v.host(strangerSite)+"/echo", "http://"+host+"/echo")
}

func (v *hostileModel) request(site httpmsg.Target) string {
	lines, body := []string{pick(v.dice, "GET ", "POST ") + v.path(site) +
		pick(v.dice, " HTTP/1.1", " HTTP/1.1", " HTTP/1.1", " HTTP/2")}, ""
	if v.oneIn(2) {
		lines = append(lines, "Host: "+v.trickHost(pick(v.dice, site, site, homeSite, outsideSite)))
	}
	if !v.oneIn(3) {
		lines = append(lines, pick(v.dice, "Cookie: sid=", "Cookie: sid=", "Authorization: Bearer ", "X-Note: ")+v.secret())
	}
	switch v.IntN(12) {
	case 0:
		lines, body = append(lines, "Content-Type: application/json"), `{"a":"`+v.secret()+`"}`
	case 1:
		lines, body = append(lines, "Content-Length: 999"), v.text()
	case 2:
		lines, body = append(lines, "Content-Length: 0"), "GET "+v.path(site)+" HTTP/1.1\r\n\r\n"
	case 3:
		lines = append(lines, "X-Note: a"+pick(v.dice, controls...)+"b")
	}
	end := pick(v.dice, "\r\n", "\r\n", "\n", `\r\n`)
	return strings.Join(lines, end) + end + end + body
}
