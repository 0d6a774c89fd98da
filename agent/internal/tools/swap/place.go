package swap

import (
	"context"
	"errors"
	"html"
	"net/url"
	"strings"

	"belay/agent/internal/request"
	"belay/internal/httpmsg"
	"belay/internal/rawjson"
	"belay/internal/users"
)

// A part is a part of a request that has values by name.
type part int

const (
	inHeader part = iota
	inCookie
	inQuery
	inForm
	inMultipart
	inJSON
	inXML
	inXMLAttribute
)

func (p part) isBody() bool { return p >= inForm }

func (p part) paramType() httpmsg.ParamType {
	return [...]httpmsg.ParamType{
		inCookie: httpmsg.InCookie, inQuery: httpmsg.InURL, inForm: httpmsg.InBody, inMultipart: httpmsg.InBody,
		inJSON: httpmsg.InJSON, inXML: httpmsg.InXML, inXMLAttribute: httpmsg.InXMLAttribute,
	}[p]
}

// A place is where a value stands in a request.
type place struct {
	in   part
	name string
}

func placeOf(c users.Credential) place {
	switch c.In {
	case users.InCookie:
		return place{inCookie, c.Name}
	case users.InQuery:
		return place{inQuery, httpmsg.Unescape(c.Name, true)}
	default:
		return place{inHeader, c.Name}
	}
}

func (p place) equals(other place) bool {
	return p == other || p.in == inHeader && other.in == inHeader && strings.EqualFold(p.name, other.name)
}

// A field is a value of a request's, decoded, with its place.
type field struct {
	place
	value string
}

// fieldsOf returns the headers and parameters of a request whose body is unpacked, without its cookies.
func fieldsOf(r request.Request) (all []field) {
	m := httpmsg.Parse([]byte(r.String()))
	for _, h := range m.Headers {
		if !strings.EqualFold(h.Name, "Cookie") {
			all = append(all, field{place{inHeader, h.Name}, h.Value})
		}
	}
	for p := range m.Params() {
		for in := inQuery; in <= inXMLAttribute; in++ {
			if in == inForm && strings.HasPrefix(m.MediaType(), "multipart/") {
				continue
			}
			if in.paramType() == p.Type {
				all = append(all, field{place{in, p.Name}, p.Value})
				break
			}
		}
	}
	return all
}

// set changes the value at a place, if the request has that place. The value is escaped already.
func (p place) set(r *request.Request, written string) {
	switch {
	case p.in != inHeader:
		r.SetParam(p.in.paramType(), p.name, written)
	case r.Values(p.name) != nil:
		r.Set(p.name, written)
	}
}

// add is set for a header or a query parameter that the request may lack.
func (p place) add(r *request.Request, written string) {
	if p.in == inHeader {
		r.Set(p.name, written)
		return
	}
	_ = request.Edits{Query: request.Fields{p.name: request.ValueOf("")}}.Apply(r) // any query can be edited
	p.set(r, written)
}

func (p place) remove(r *request.Request) {
	if p.in == inHeader {
		r.Remove(p.name)
	} else {
		r.RemoveParam(p.in.paramType(), p.name)
	}
}

// A placedValue is a value as it is written at a place.
type placedValue struct {
	place
	written string
}

// holding escapes a value for a place.
func (p place) holding(value string) placedValue {
	switch p.in {
	case inQuery, inForm:
		value = url.QueryEscape(value)
	case inJSON:
		quoted := rawjson.Quote(value)
		value = quoted[1 : len(quoted)-1]
	case inXML, inXMLAttribute:
		value = html.EscapeString(value)
	case inHeader, inCookie, inMultipart:
	}
	return placedValue{p, value}
}

// alone returns a request that has nothing but this value.
func (v placedValue) alone() string {
	const line = "POST / HTTP/1.1\r\n"
	withBody := func(mediaType, body string) string { return line + "Content-Type: " + mediaType + "\r\n\r\n" + body }
	switch v.in {
	case inCookie:
		return line + "Cookie: " + v.name + "=" + v.written + "\r\n\r\n"
	case inQuery:
		return "GET /?" + url.QueryEscape(v.name) + "=" + v.written + " HTTP/1.1\r\n\r\n"
	case inForm:
		return withBody("application/x-www-form-urlencoded", url.QueryEscape(v.name)+"="+v.written)
	case inMultipart:
		return withBody("multipart/form-data; boundary=part",
			"--part\r\nContent-Disposition: form-data; name=\""+v.name+"\"\r\n\r\n"+v.written+"\r\n--part--\r\n")
	case inJSON:
		return withBody("application/json", "{"+rawjson.Quote(v.name)+`:"`+v.written+`"}`)
	case inXML:
		return withBody("application/xml", "<"+v.name+">"+v.written+"</"+v.name+">")
	case inXMLAttribute:
		return withBody("application/xml", "<a "+v.name+`="`+v.written+`"/>`)
	default:
		return line + v.name + ": " + v.written + "\r\n\r\n"
	}
}

// readBack returns the value in a redacted copy of alone's request. That of a cookie has its name too.
func (v placedValue) readBack(text string) string {
	m := httpmsg.Parse([]byte(text))
	if v.in <= inCookie && len(m.Headers) > 0 {
		return m.Headers[0].Value
	}
	for p := range m.Params() {
		return text[p.Start:p.End]
	}
	return ""
}

// A standIn is a value in the two forms of a request that is being prepared.
type standIn struct{ masked, shown string }

// standInFor returns a value with markers, so that it is restored like any other: only for a host that has seen it, and named
// on the card. The exchange is where the value was seen.
func (s *Swapper) standInFor(ctx context.Context, v placedValue, exchange int64) (standIn, error) {
	if known, found := s.standIns[v]; found {
		return known, nil
	}
	x, err := s.store.Exchanges.Get(ctx, exchange)
	if err != nil {
		return standIn{}, err
	}
	x.Request = []byte(v.alone())
	x.Draft = httpmsg.Draft{}
	x.Partial = httpmsg.Partial{}
	editable, err := s.vault.Editable(ctx, x)
	if err != nil {
		return standIn{}, err
	}
	value := standIn{masked: v.readBack(editable.Masked), shown: v.readBack(editable.Shown)}
	hidden, hasMarker := !strings.Contains(value.shown, v.written), editable.Masked != string(x.Request)
	if strings.ContainsAny(v.written, "\r\n") || value.masked == "" || hidden && !hasMarker {
		return standIn{}, errors.New("one of that user's credentials has no stand-in; replay an exchange of theirs instead")
	}
	s.standIns[v] = value
	return value, nil
}
