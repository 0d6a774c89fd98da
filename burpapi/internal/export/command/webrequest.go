package command

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"belay/burpapi/internal/export/compose"
	"belay/burpapi/internal/export/lazy"
	"belay/burpapi/internal/export/shell"
	"belay/internal/httpmsg"
)

// A webSession is a WebRequestSession, in which browsers put what Invoke-WebRequest takes in no -Headers.
type webSession struct {
	userAgent  string
	cookies    []string
	unexpanded bool
}

// webSessions holds a script's sessions by the name of their variable, in lower case.
type webSessions map[string]*webSession

// apply reads a statement that makes or fills a session, and reports whether it was one.
func (all webSessions) apply(words []shell.Word) bool {
	if len(words) == 0 {
		return false
	}
	name, member, _ := strings.Cut(strings.ToLower(words[0].Text), ".")
	session := all[name]
	switch inner := words[0].Inner; {
	case len(words) == 4 && member == "" && strings.HasSuffix(strings.ToLower(words[3].Text), ".webrequestsession"):
		all[name] = &webSession{}
	case session != nil && len(words) == 3 && member == "useragent":
		session.userAgent = words[2].Text
		session.unexpanded = session.unexpanded || words[2].Unexpanded
	case session != nil && strings.HasPrefix(member, "cookies.add((new-object system.net.cookie(?, ?") && len(inner) >= 2:
		session.cookies = append(session.cookies, inner[0].Text+"="+inner[1].Text)
		session.unexpanded = session.unexpanded || inner[0].Unexpanded || inner[1].Unexpanded
	default:
		return false
	}
	return true
}

// The parameters of Invoke-WebRequest and Invoke-RestMethod that do not change the request, in lower case.
const (
	ignoredSwitches = ` usebasicparsing skipcertificatecheck skipheadervalidation skiphttperrorcheck disablekeepalive ` +
		`noproxy passthru verbose allowunencryptedauthentication allowinsecureredirect preserveauthorizationonredirect `
	ignoredParameters = ` outfile timeoutsec connectiontimeoutseconds operationtimeoutseconds maximumredirection proxy ` +
		`proxycredential sessionvariable sslprotocol erroraction maximumretrycount retryintervalsec certificate ` +
		`certificatethumbprint responseheadersvariable statuscodevariable `
	knownParameters = ` uri method custommethod headers contenttype useragent body websession `
)

var parameterName = lazy.Regexp(`^-[A-Za-z]{1,40}$`)

// webParameters returns the parameters that make the request, by their names in lower case.
func webParameters(words []shell.Word, remarks *compose.Remarks) (map[string]shell.Word, error) {
	given := map[string]shell.Word{}
	for i := 0; i < len(words); i++ {
		written := words[i].Text
		name := strings.ToLower(strings.TrimPrefix(written, "-"))
		switch _, hasURL := given["uri"]; {
		case !parameterName().MatchString(written) && hasURL:
			return nil, errStrayWord
		case !parameterName().MatchString(written):
			name = "uri"
		case isListed(ignoredSwitches, name):
			continue
		case i+1 < len(words) && (isListed(knownParameters, name) || !parameterName().MatchString(words[i+1].Text)):
			i++
		}
		if isListed(knownParameters, name) {
			given[name] = words[i]
			if words[i].Unexpanded && name != "websession" {
				remarks.LeaveOut(unexpandedIn("-" + name))
			}
		} else if !isListed(ignoredParameters, name) {
			remarks.LeaveOut("what " + written + " adds")
		}
	}
	return given, nil
}

// webRequest returns the request that a browser copied, without the headers that PowerShell would add.
func webRequest(words []shell.Word, sessions webSessions) (httpmsg.Exchange, error) {
	r := compose.Request{Version: "HTTP/1.1"}
	given, err := webParameters(words, &r.Remarks)
	if err != nil {
		return httpmsg.Exchange{}, err
	}
	if given["uri"].Text == "" {
		return httpmsg.Exchange{}, errNoURL
	}
	if _, err := setURL(&r, given["uri"], "http"); err != nil {
		return httpmsg.Exchange{}, err
	}
	r.Method = cmp.Or(given["custommethod"].Text, strings.ToUpper(given["method"].Text), http.MethodGet)
	session := sessions[strings.ToLower(given["websession"].Text)]
	if session == nil {
		session = &webSession{unexpanded: given["websession"].Text != ""}
	}
	if session.unexpanded {
		r.LeaveOut(unexpandedIn("-websession"))
	}
	addWebHeaders(&r, given["headers"])
	r.Default("User-Agent", cmp.Or(given["useragent"].Text, session.userAgent))
	r.Default("Cookie", strings.Join(session.cookies, "; "))
	r.Default("Content-Type", given["contenttype"].Text)
	setWebBody(&r, given["body"])
	r.Complete()
	checkForm(&r)
	return r.Exchange(httpmsg.FromCommand), nil
}

var (
	plainTable = lazy.Regexp(`^@\{[\s;]*(?:\?\s*=\s*\?[\s;]*)*\}$`)
	utf8Bytes  = lazy.Regexp(`(?i)^\(\[(?:System\.)?Text\.Encoding\]::UTF8\.GetBytes\(\?\)\)$`)
)

// entriesOf returns the keys and values of a hash table that holds nothing but text.
func entriesOf(table shell.Word) (entries []httpmsg.Header, ok bool) {
	if !plainTable().MatchString(table.Text) || len(table.Inner)%2 != 0 {
		return nil, false
	}
	for pair := range slices.Chunk(table.Inner, 2) {
		entries = append(entries, httpmsg.Header{Name: pair[0].Text, Value: pair[1].Text})
	}
	return entries, true
}

func addWebHeaders(r *compose.Request, table shell.Word) {
	headers, ok := entriesOf(table)
	if !ok && table.Text != "" {
		r.LeaveOut(unexpandedIn("-headers"))
	}
	for _, h := range headers {
		r.Add(h.Name, h.Value)
	}
	// Chrome writes HTTP/2's pseudo-headers without their colons.
	_, hasScheme := r.Get("scheme")
	if _, hasPath := r.Get("path"); hasPath && hasScheme {
		for _, name := range []string{"authority", "method", "path", "scheme"} {
			r.Remove(name)
		}
	}
}

func setWebBody(r *compose.Request, body shell.Word) {
	text := body.Text
	fields, isForm := entriesOf(body)
	switch {
	case isForm:
		pairs := make([]string, len(fields))
		for i, f := range fields {
			pairs[i] = url.QueryEscape(f.Name) + "=" + url.QueryEscape(f.Value)
		}
		text = strings.Join(pairs, "&")
	case len(body.Inner) == 1 && utf8Bytes().MatchString(text):
		text = body.Inner[0].Text
	case body.Inner != nil:
		r.LeaveOut(unexpandedIn("-body"))
		return
	}
	if isForm && r.Method == http.MethodGet {
		r.AddQuery(text)
	} else if text != "" {
		r.Body = []byte(text)
		if r.Method == http.MethodPost {
			r.Default("Content-Type", "application/x-www-form-urlencoded")
		}
	}
}
