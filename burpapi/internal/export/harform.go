package export

import (
	"cmp"
	"mime"
	"net/url"
	"strings"

	"belay/burpapi/internal/export/compose"
	"belay/internal/lazyregexp"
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
	fields := make([]compose.Field, len(params))
	for i, p := range params {
		fields[i] = compose.Field{Name: p.Name, Value: string(p.Value), FileName: p.FileName, Type: p.Type}
	}
	r.Body.Text.bytes = compose.AppendMultipart(r.Body.Text.bytes, fields, boundary)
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
var encodedTwice = lazyregexp.New(`%25[0-9A-Fa-f]{2}`)

// emptyFile matches a part of a multipart body that names a file and holds nothing.
var emptyFile = lazyregexp.New(`filename="[^"\r\n]+"[^\r\n]*\r\n(?:[^\r\n]+\r\n)*\r\n\r\n--`)
