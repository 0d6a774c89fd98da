package command

import (
	"cmp"
	"net/url"
	"path"
	"strings"

	"belay/burpapi/internal/export/compose"
	"belay/burpapi/internal/export/lazy"
)

// A curlBody gathers the options that give a body: either data or a form's fields.
type curlBody struct {
	data    []byte
	hasData bool // even if it is empty
	fields  []compose.Field
}

func (b *curlBody) addData(o option, remarks *compose.Remarks) {
	data := o.Text
	switch {
	case o.name == "data-urlencode":
		data = encodeParameter(o, remarks)
	case o.name != "data-raw" && strings.HasPrefix(data, "@"):
		remarks.LeaveOut(fileOf(o))
		data = ""
	}
	if len(b.data) > 0 && o.name != "json" {
		b.data = append(b.data, '&')
	}
	b.data = append(b.data, data...)
	b.hasData = true
}

// encodeParameter reads content, =content, name=content, @file or name@file.
func encodeParameter(o option, remarks *compose.Remarks) string {
	name, content, found := strings.Cut(o.Text, "=")
	if !found {
		name, _, found = strings.Cut(o.Text, "@")
		if !found {
			return url.QueryEscape(o.Text)
		}
		remarks.LeaveOut(fileOf(o))
	}
	return strings.TrimPrefix(name+"=", "=") + url.QueryEscape(content)
}

var (
	// formWord matches a value of --form or of one of its attributes, which is in quotes or else ends at a semicolon.
	formWord   = lazy.Regexp(`(?s)^\s*(?:"((?:[^"\\]|\\.)*)"[^;]*|([^;]*))`)
	formEscape = lazy.Regexp(`\\(["\\])`)
)

func cutFormWord(text string) (word, rest string) {
	m := formWord().FindStringSubmatch(text)
	return formEscape().ReplaceAllString(m[1], "$1") + strings.TrimSpace(m[2]), strings.TrimPrefix(text[len(m[0]):], ";")
}

func (b *curlBody) addField(o option, remarks *compose.Remarks) {
	var f compose.Field
	f.Name, f.Value, _ = strings.Cut(o.Text, "=")
	if o.name == "form" {
		written := f.Value
		isUpload := strings.HasPrefix(written, "@")
		inFile := isUpload || strings.HasPrefix(written, "<")
		if inFile {
			written = written[1:]
		}
		f.Value, written = cutFormWord(written)
		if isUpload {
			f.FileName = compose.BaseName(f.Value)
		}
		setAttributes(&f, written, remarks)
		if f.Type == "" {
			f.Type = typeOfFile(f.FileName)
		}
		if isUpload {
			f.Type = cmp.Or(f.Type, "application/octet-stream")
		}
		if inFile {
			remarks.LeaveOut(fileOf(o))
			f.Value = ""
		}
	}
	b.fields = append(b.fields, f)
}

func setAttributes(f *compose.Field, attributes string, remarks *compose.Remarks) {
	contentType := []byte{}
	for inType := false; attributes != ""; {
		end := strings.IndexAny(attributes+";", "=;")
		name := attributes[:end]
		var value string
		value, attributes = cutFormWord(strings.TrimPrefix(attributes[end:], "="))
		switch known := strings.ToLower(strings.TrimSpace(name)); {
		case known == "type":
			contentType, inType = append(contentType[:0], value...), true
		case known == "filename":
			f.FileName, inType = value, false
		case known == "headers" || known == "encoder":
			remarks.LeaveOut("the " + known + " of a field of --form")
			inType = false
		case inType: // such as a charset
			contentType = append(contentType, ";"+name+"="+value...)
		}
	}
	f.Type = string(contentType)
}

// typeOfFile knows the few endings that curl does.
func typeOfFile(name string) string {
	switch ending := strings.ToLower(path.Ext(name)); ending {
	case ".gif", ".png", ".jpeg":
		return "image/" + ending[1:]
	case ".jpg":
		return "image/jpeg"
	case ".svg":
		return "image/svg+xml"
	case ".txt":
		return "text/plain"
	case ".htm", ".html":
		return "text/html"
	case ".pdf", ".xml":
		return "application/" + ending[1:]
	}
	return ""
}
