package export

import (
	"cmp"
	"fmt"
	"mime"
	"net/url"
	"strings"
)

// rebuildForm fills in a body that the HAR holds only as parameters.
func (r *harRequest) rebuildForm() {
	if len(r.Body.Text) > 0 {
		return
	}
	params := optional[[]harPair](r.Body.Params)
	if len(params) == 0 {
		return
	}
	if header(r.Headers, "Content-Type") == nil {
		r.Headers = append(r.Headers, harPair{Name: "Content-Type", Value: cmp.Or(r.Body.Type, "application/x-www-form-urlencoded")})
	}
	r.Body.Encoding = ""
	contentType := header(r.Headers, "Content-Type")
	mediaType, options, _ := mime.ParseMediaType(string(contentType.Value))
	if !strings.HasPrefix(mediaType, "multipart/") {
		r.Body.Text = append(r.Body.Text, encodeForm(params)...)
		return
	}
	boundary := options["boundary"]
	if boundary == "" {
		boundary = "belay-form-boundary"
		contentType.Value += scalar("; boundary=" + boundary)
	}
	r.Body.Text = appendMultipart(r.Body.Text, params, boundary)
}

// encodeForm keeps the order of the parameters, unlike url.Values.
func encodeForm(params []harPair) string {
	pairs := make([]string, len(params))
	for i, p := range params {
		pairs[i] = url.QueryEscape(p.Name) + "=" + url.QueryEscape(string(p.Value))
	}
	return strings.Join(pairs, "&")
}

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
