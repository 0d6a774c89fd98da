// Package caido reads the rows of Caido's exports, in JSON or CSV, which hold each message whole in base64.
//
// Start with Row.
package caido

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/csv"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"belay/burpapi/internal/export/lazy"
	"belay/internal/httpmsg"
)

// A Row is one request with its response, by the names of the CSV's columns.
type Row map[string]string

var (
	jsonStart = lazy.Regexp(`(?s)^\[\s*\{.*"(?:is_tls"|alteration"|raw"\s*:\s*"SFRUUC|port".*"raw"\s*:\s*"[\w+/]{16})`)
	// A spreadsheet may put a title above the names of the columns.
	csvStart = lazy.Regexp(`(?i)^(?:[^\r\n]{0,200}[\r\n]+){0,4}?(?:"? ?\w* ?"?[,;\t]){2,}"? ?is_tls ?"?[,;\t\r\n]`)
)

// StartsJSON reports whether a file starts as the JSON export does.
func StartsJSON(start []byte) bool {
	return jsonStart().Match(start)
}

// StartsCSV reports whether a file starts as the CSV export does.
func StartsCSV(start []byte) bool {
	return csvStart().Match(start) && !bytes.Contains(csvStart().Find(start), []byte(" HTTP/"))
}

// ParseJSON reads one element of the JSON export.
func ParseJSON(element []byte) (Row, error) {
	if !jsontext.Value(element).IsValid(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)) {
		return nil, errors.New("it is not valid JSON")
	}
	row := Row{}
	for name, value := range gjson.ParseBytes(element).ForEach {
		if name.Str != "response" {
			row[name.Str] = value.String()
			continue
		}
		for name, value := range value.ForEach {
			row["response_"+name.Str] = value.String()
		}
	}
	return row, nil
}

// A Table reads the lines of the CSV export, also as a spreadsheet saves it. The zero value is ready.
type Table struct {
	columns   []string
	separator rune
}

// ParseLine reads one line. The names of the columns, what stands above them, and a line of empty cells are no rows.
func (t *Table) ParseLine(line []byte) (row Row, isRow bool, err error) {
	if header := csvStart().Find(append(line[:min(len(line), 1<<10):min(len(line), 1<<10)], '\n')); header != nil {
		t.separator = rune(header[bytes.IndexAny(header, ",;\t")])
		t.columns, err = t.cells(bytes.ToLower(line))
		return nil, err != nil, err
	}
	if t.columns == nil {
		return nil, false, nil
	}
	cells, err := t.cells(line)
	if err == nil && !slices.ContainsFunc(cells, func(cell string) bool { return cell != "" }) {
		return nil, false, nil
	}
	row = Row{}
	for i, cell := range cells[:min(len(cells), len(t.columns))] {
		row[t.columns[i]] = cell
	}
	// A row that was cut in its response lacks the length too.
	if _, hasLength := row["response_length"]; !hasLength && row["response_raw"] != "" {
		row["response_length"] = strconv.Itoa(httpmsg.MaxSize)
	}
	return row, true, err
}

func (t *Table) cells(line []byte) ([]string, error) {
	r := csv.NewReader(bytes.NewReader(line))
	r.Comma, r.LazyQuotes = t.separator, true
	cells, err := r.Read()
	if err != nil {
		return nil, errors.New("it is not a line of CSV")
	}
	for i, cell := range cells {
		cells[i] = strings.TrimSpace(cell)
	}
	return cells, nil
}

// Time returns when the request was made, as the file has it. Caido writes milliseconds since 1970.
func (r Row) Time() string { return r["created_at"] }

// Exchange returns the row's exchange, without its time.
func (r Row) Exchange() (x httpmsg.Exchange, err error) {
	x.Source = httpmsg.FromCaido
	if r["raw"] == "" {
		return x, errors.New("it has no raw request")
	}
	tls, err := strconv.ParseBool(strings.ToLower(r["is_tls"]))
	if err != nil {
		return x, errors.New("its is_tls is neither true nor false")
	}
	scheme := httpmsg.Target{TLS: tls}.Scheme()
	port := strings.TrimSuffix(r["port"], ".0") // as a program for tables may write it
	x.Target, _, err = httpmsg.SplitURL(scheme + "://" + net.JoinHostPort(strings.Trim(r["host"], "[]"), port))
	var requestFault, responseFault error
	x.Request, x.Partial.Request, requestFault = r.message("")
	x.Response, x.Partial.Response, responseFault = r.message("response_")
	if len(x.Request) == 0 {
		err = errors.New("it has no raw request")
	}
	return x, cmp.Or(requestFault, responseFault, err)
}

// message decodes a message, and reports whether it is shorter than its length. A spreadsheet cuts a long cell.
func (r Row) message(prefix string) (message []byte, partial bool, err error) {
	text := strings.TrimRight(r[prefix+"raw"], "=")
	if len(text)%4 == 1 {
		text = text[:len(text)-1]
	}
	message, err = base64.RawStdEncoding.DecodeString(text)
	if err != nil {
		return nil, false, fmt.Errorf("its %sraw is not valid base64", prefix)
	}
	length, _ := strconv.Atoi(strings.TrimSuffix(r[prefix+"length"], ".0"))
	if len(message) == 0 {
		message = nil
	}
	return message, len(message) < length, nil
}
