package export

import (
	"cmp"
	"fmt"
	"mime"
	"net/url"
	"regexp"
	"strings"
)

// rebuildForm fills in a body that the HAR holds only as parameters.
func (r *harRequest) rebuildForm() {
	if len(r.Body.Text.bytes) > 0 {
		return
	}
	params := optional[[]harPair](r.Body.Params)
	if len(params) == 0 {
		return
	}
	if findHeader(r.Headers, "Content-Type") == nil {
		r.Headers = append(r.Headers, harPair{Name: "Content-Type", Value: cmp.Or(r.Body.Type, "application/x-www-form-urlencoded")})
	}
	r.Body.Encoding = ""
	r.Body.fromParams = params
	contentType := findHeader(r.Headers, "Content-Type")
	mediaType, options, _ := mime.ParseMediaType(string(contentType.Value))
	if !strings.HasPrefix(mediaType, "multipart/") {
		r.Body.Text.bytes = append(r.Body.Text.bytes, encodeForm(params)...)
		return
	}
	boundary := options["boundary"]
	if boundary == "" {
		boundary = "belay-form-boundary"
		contentType.Value += scalar("; boundary=" + boundary)
	}
	r.Body.Text.bytes = appendMultipart(r.Body.Text.bytes, params, boundary)
}

// encodeForm keeps the order of the parameters, unlike url.Values.
func encodeForm(params []harPair) string {
	pairs := make([]string, len(params))
	for i, p := range params {
		pairs[i] = url.QueryEscape(p.Name) + "=" + url.QueryEscape(string(p.Value))
	}
	return strings.Join(pairs, "&")
}

// otherForms returns the other bodies that a list of parameters can have come from:
// some exporters leave them encoded, and clients differ in what they encode.
func otherForms(params []harPair) [][]byte {
	pairs := make([]string, len(params))
	for i, p := range params {
		pairs[i] = p.String()
	}
	encoded := encodeForm(params)
	asBrowser := strings.NewReplacer("%2A", "*", "~", "%7E").Replace(encoded)
	asScript := strings.NewReplacer("+", "%20", "%2A", "*", "%21", "!", "%27", "'", "%28", "(", "%29", ")").Replace(encoded)
	spacesAsPercent := strings.ReplaceAll(encoded, "+", "%20")
	return [][]byte{[]byte(strings.Join(pairs, "&")), []byte(asBrowser), []byte(asScript), []byte(spacesAsPercent)}
}

// encodedTwice matches an escape that encodeForm has escaped again.
var encodedTwice = regexp.MustCompile(`%25[0-9A-Fa-f]{2}`)

// emptyFile matches a part of a multipart body that names a file and holds nothing.
var emptyFile = regexp.MustCompile(`filename="[^"\r\n]+"[^\r\n]*\r\n(?:[^\r\n]+\r\n)*\r\n\r\n--`)

// appendMultipart writes the parts as a browser does, with any boundary that was captured.
func appendMultipart(out []byte, params []harPair, boundary string) []byte {
	for _, p := range params {
		out = fmt.Appendf(out, "--%s\r\nContent-Disposition: form-data; name=\"%s\"", boundary, escape(p.Name, "\"\r\n"))
		if p.FileName != "" {
			out = fmt.Appendf(out, `; filename="%s"`, escape(p.FileName, "\"\r\n"))
		}
		if p.Type != "" {
			out = appendHeader(out, harPair{Name: "Content-Type", Value: scalar(p.Type)})
		}
		out = fmt.Appendf(out, "\r\n\r\n%s\r\n", p.Value)
	}
	return fmt.Appendf(out, "--%s--\r\n", boundary)
}
