// Package compose writes the HTTP request that a description stands for, such as a curl command or a Postman item, and
// keeps account of what it had to leave out.
//
// Start with Request.
package compose

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/idna"

	"belay/internal/httpmsg"
)

// A Request is a request in the making.
type Request struct {
	Method  string
	Target  httpmsg.Target
	Path    string // with the query
	Version string
	Headers []string // whole lines, without their ends
	Body    []byte
	Remarks
}

// Remarks are what the tester must know about a request. None may quote it, since it holds secrets.
type Remarks struct{ leftOut, doubts []string }

// maxRemarks keeps a note short enough to read.
const maxRemarks = 8

func withRemark(remarks []string, remark string) []string {
	if len(remarks) == maxRemarks || slices.Contains(remarks, remark) {
		return remarks
	}
	return append(slices.Clip(remarks), remark)
}

// LeaveOut names something that the request lacks, which makes it partial.
func (r *Remarks) LeaveOut(what string) { r.leftOut = withRemark(r.leftOut, what) }

// Doubt says how the request may differ from the one that was meant.
func (r *Remarks) Doubt(how string) { r.doubts = withRemark(r.doubts, how) }

func (r *Remarks) note() string {
	if r.leftOut == nil {
		return strings.Join(r.doubts, "; ")
	}
	return strings.Join(append([]string{"left out: " + strings.Join(r.leftOut, ", ")}, r.doubts...), "; ")
}

// SetURL sets the target and the path. It returns the user:password of the URL, if that has one.
func (r *Request) SetURL(address string) (login string, err error) {
	scheme, rest, _ := strings.Cut(strings.TrimSpace(address), "://")
	if at := strings.LastIndexByte(rest[:strings.IndexAny(rest+"/", "/?#")], '@'); at >= 0 {
		login, rest = httpmsg.Unescape(rest[:at], false), rest[at+1:]
	}
	r.Target, r.Path, err = httpmsg.SplitURL(scheme + "://" + rest)
	if ascii, err := idna.ToASCII(r.Target.Host); err == nil && ascii != "" {
		r.Target.Host = ascii
	}
	path, query, hasQuery := strings.Cut(r.Path, "?")
	r.Path = Escape(path, IsNotGraphic)
	if hasQuery {
		r.Path += "?" + Escape(query, func(c byte) bool { return c <= ' ' })
	}
	return login, err
}

// IsNotGraphic reports whether a byte is a space, a control or beyond ASCII.
func IsNotGraphic(c byte) bool { return c <= ' ' || c >= utf8.RuneSelf-1 }

// Escape percent-encodes the bytes that are unsafe.
func Escape(text string, unsafe func(byte) bool) string {
	const hex = "0123456789ABCDEF"
	escaped := make([]byte, 0, len(text))
	for _, c := range []byte(text) {
		if unsafe(c) {
			escaped = append(escaped, '%', hex[c>>4], hex[c&15])
		} else {
			escaped = append(escaped, c)
		}
	}
	return string(escaped)
}

// AddQuery appends parameters that are encoded already.
func (r *Request) AddQuery(parameters string) {
	switch {
	case parameters == "":
	case !strings.Contains(r.Path, "?"):
		r.Path += "?"
	case !strings.HasSuffix(r.Path, "?") && !strings.HasSuffix(r.Path, "&"):
		r.Path += "&"
	}
	r.Path += Escape(parameters, func(c byte) bool { return c <= ' ' })
}

// Add appends a header. No line break in it starts another.
func (r *Request) Add(name, value string) {
	r.Headers = append(r.Headers, oneLine(name+": "+value))
}

func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(c rune) bool { return c == '\r' || c == '\n' }), " ")
}

// IsHeader reports whether a line is the named header, in any letter case.
func IsHeader(line, name string) bool {
	return len(line) > len(name) && line[len(name)] == ':' && strings.EqualFold(line[:len(name)], name)
}

// Get returns the value of the first header of a name.
func (r *Request) Get(name string) (value string, found bool) {
	for _, line := range r.Headers {
		if IsHeader(line, name) {
			return strings.TrimSpace(line[len(name)+1:]), true
		}
	}
	return "", false
}

// Remove removes each header of a name.
func (r *Request) Remove(name string) {
	r.Headers = slices.DeleteFunc(r.Headers, func(line string) bool { return IsHeader(line, name) })
}

// Default appends a header, unless the request has it or the value is empty.
func (r *Request) Default(name, value string) {
	if _, found := r.Get(name); !found && value != "" {
		r.Add(name, value)
	}
}

// Complete adds the Host header and the Content-Length that any client would.
func (r *Request) Complete() {
	if _, found := r.Get("Host"); !found {
		r.Headers = slices.Insert(r.Headers, 0, "Host: "+r.Target.Authority())
	}
	expectsBody := slices.Contains([]string{"POST", "PUT", "PATCH"}, r.Method)
	if !r.IsChunked() && (len(r.Body) > 0 || expectsBody) {
		r.Default("Content-Length", strconv.Itoa(len(r.Body)))
	}
}

// IsChunked reports whether the headers ask for the body in chunks.
func (r *Request) IsChunked() bool {
	coding, _ := r.Get("Transfer-Encoding")
	return strings.Contains(strings.ToLower(coding), "chunked")
}

// Exchange returns the request as an exchange with no response. Its note holds the remarks.
func (r *Request) Exchange(source httpmsg.Source) httpmsg.Exchange {
	message := fmt.Appendf(nil, "%s %s %s\r\n", oneLine(r.Method), r.Path, r.Version)
	for _, line := range r.Headers {
		message = append(append(message, line...), "\r\n"...)
	}
	message = append(message, "\r\n"...)
	if r.IsChunked() && r.Body != nil {
		message = AppendChunked(message, r.Body, nil)
	} else {
		message = append(message, r.Body...)
	}
	return httpmsg.Exchange{
		Source: source, Target: r.Target, Request: message, Note: r.note(), Partial: httpmsg.Partial{Request: r.leftOut != nil},
	}
}

// AppendChunked appends a body as one chunk, and then the last chunk with its trailers, which are whole lines.
func AppendChunked(message, body, trailers []byte) []byte {
	if len(body) > 0 {
		message = fmt.Appendf(message, "%x\r\n%s\r\n", len(body), body)
	}
	return fmt.Appendf(message, "0\r\n%s\r\n", trailers)
}

// Basic returns the value of an Authorization header for user:password.
func Basic(login string) string {
	if !strings.Contains(login, ":") {
		login += ":"
	}
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(login))
}

// A Field is one part of a multipart form.
type Field struct {
	Name, Value    string
	FileName, Type string // may be empty
}

// Multipart returns a form's body and boundary. The same fields give the same boundary, so that a second import adds nothing.
func Multipart(fields []Field) (body []byte, boundary string) {
	sum := sha256.Sum256(fmt.Append(nil, fields))
	boundary = fmt.Sprintf("%s%x", strings.Repeat("-", 24), sum[:8])
	return AppendMultipart(nil, fields, boundary), boundary
}

// AppendMultipart writes the parts as browsers and curl do.
func AppendMultipart(out []byte, fields []Field, boundary string) []byte {
	endsName := func(c byte) bool { return c == '"' || c == '\r' || c == '\n' }
	for _, f := range fields {
		out = fmt.Appendf(out, "--%s\r\nContent-Disposition: form-data; name=\"%s\"", boundary, Escape(f.Name, endsName))
		if f.FileName != "" {
			out = fmt.Appendf(out, `; filename="%s"`, Escape(f.FileName, endsName))
		}
		if f.Type != "" {
			out = fmt.Appendf(out, "\r\nContent-Type: %s", oneLine(f.Type))
		}
		out = fmt.Appendf(out, "\r\n\r\n%s\r\n", f.Value)
	}
	return fmt.Appendf(out, "--%s--\r\n", boundary)
}

// BaseName returns the last part of a path of any system.
func BaseName(path string) string { return path[strings.LastIndexAny(path, `/\`)+1:] }
