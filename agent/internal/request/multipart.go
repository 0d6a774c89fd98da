package request

import (
	"errors"
	"slices"
	"strings"

	"belay/internal/httpmsg"
)

// A multipartForm is a multipart body, split at its delimiters. It keeps every byte.
type multipartForm struct {
	delimiter string // the boundary, with the two dashes before it
	lineEnd   string
	preamble  string
	parts     []string // each starts after a delimiter, and ends with the line end before the next
	closing   string   // what follows the last delimiter: two dashes, and any epilogue
}

func (r Request) isMultipart() bool { return strings.HasPrefix(r.mediaType(), "multipart/") }

// readMultipart takes the delimiter from the body, since the redactor may spell Content-Type's another way.
func readMultipart(body string) (f multipartForm, ok bool) {
	const longestPreamble = 20 // lines
	lines := strings.SplitAfterN(body, "\n", longestPreamble+1)
	for _, line := range lines[:min(len(lines), longestPreamble)] {
		delimiter := strings.TrimRight(line, " \t\r\n")
		if !strings.HasPrefix(delimiter, "--") || len(delimiter) == len("--") {
			continue
		}
		if !strings.Contains(body, "\n"+delimiter+"--") { // a form with no fields has only its closing delimiter
			delimiter = strings.TrimSuffix(delimiter, "--")
		}
		pieces := splitAtDelimiter(body, delimiter)
		last := len(pieces) - 1
		if last == 0 || !strings.HasPrefix(pieces[last], "--") {
			continue
		}
		f = multipartForm{delimiter: delimiter, lineEnd: "\r\n", preamble: pieces[0], parts: pieces[1:last], closing: pieces[last]}
		if strings.HasSuffix(line, "\n") && !strings.HasSuffix(line, "\r\n") {
			f.lineEnd = "\n"
		}
		return f, true
	}
	return f, false
}

// splitAtDelimiter splits a body at each line that is the delimiter, or the closing one.
func splitAtDelimiter(body, delimiter string) (pieces []string) {
	start, at := 0, 0
	for line := range strings.Lines(body) {
		if rest, found := strings.CutPrefix(strings.TrimRight(line, " \t\r\n"), delimiter); found && (rest == "" || rest == "--") {
			pieces = append(pieces, body[start:at])
			start = at + len(delimiter)
			if rest == "--" {
				break
			}
		}
		at += len(line)
	}
	return append(pieces, body[start:])
}

func (f multipartForm) String() string {
	return strings.Join(slices.Concat([]string{f.preamble}, f.parts, []string{f.closing}), f.delimiter)
}

// field returns the name of a part's field, and all that stands before its value.
func (f multipartForm) field(part string) (name, head string, ok bool) {
	const start = "POST / HTTP/1.1\r\nContent-Type: multipart/form-data\r\n\r\n"
	for p := range httpmsg.Parse([]byte(start + f.delimiter + part + f.delimiter + "--")).Params() {
		if p.Type == httpmsg.InBody {
			return p.Name, part[:min(len(part), p.Start-len(start)-len(f.delimiter))], true
		}
	}
	return "", "", false
}

// set gives a field a value at the position of its first occurrence, and drops its repeats. A file keeps its name and type.
func (f *multipartForm) set(name string, value Value) error {
	written := strings.NewReplacer(`"`, "%22", "\r", "%0D", "\n", "%0A").Replace(name) // as browsers do
	if strings.Contains(value.Text(), f.delimiter) || strings.Contains(written, f.delimiter) {
		return errors.New("a field holds the form's boundary, which would end it early; to send that, replace the form with body")
	}
	same := func(part string) bool {
		has, _, ok := f.field(part)
		return ok && (has == name || has == written)
	}
	head := f.lineEnd + `Content-Disposition: form-data; name="` + written + `"` + f.lineEnd + f.lineEnd
	at := slices.IndexFunc(f.parts, same)
	if at < 0 {
		at = len(f.parts)
	} else {
		_, head, _ = f.field(f.parts[at])
	}
	f.parts = slices.DeleteFunc(f.parts, same)
	if !value.removes() {
		f.parts = slices.Insert(f.parts, at, head+value.Text()+f.lineEnd)
	}
	return nil
}

// editMultipart applies fields to a multipart form. Every other part stays byte for byte.
func (r *Request) editMultipart(fields Fields) error {
	form, ok := readMultipart(r.Body)
	if !ok {
		return errors.New("the request's multipart body has no whole parts to edit; replace it with body")
	}
	for _, name := range fields.names() {
		if err := form.set(name, fields[name]); err != nil {
			return err
		}
	}
	r.Body = form.String()
	return nil
}
