package export

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	"belay/internal/httpmsg"
)

const maxField = 1 << 20

// xmlEntry is an <item>, or a <requestresponse> with the host of its issue.
type xmlEntry struct {
	time, url, host, port, protocol, length, comment string

	request, response []byte
	fault             error
	evidence          bool // the entry is the evidence of an issue

	plainRequest, plainResponse bool // the message is present, and not in base64
}

type xmlReader struct {
	*reader
	scratch  cappedBuffer
	lineEnds lineEndRepair
}

// readXML reads one document, or several that were joined.
func (r *reader) readXML() error {
	x := xmlReader{reader: r}
	for first := true; ; first = false {
		root, ok := r.nextTag()
		var err error
		switch {
		case !ok && !first:
			return nil
		case !ok || root.end || root.name != "items" && root.name != "issues":
			if first {
				return errors.New("the XML has no <items> or <issues> at its root; " + formats)
			}
			return errCut
		case root.empty:
		case root.name == "items":
			err = x.items()
		default:
			err = x.issues()
		}
		if err != nil {
			return err
		}
	}
}

func (x *xmlReader) items() error {
	var e xmlEntry
	var open bool
	for {
		t, ok := x.nextTag()
		if !ok {
			return errCut
		}
		if t.name != "item" && t.name != "items" {
			open = open || isMessage(t.name)
			x.field(t, &e)
			continue
		}
		// Any boundary ends an entry, so that a lost tag cannot mix two of them.
		if open || t.name == "item" && t.empty {
			if err := x.emitEntry(&e); err != nil {
				return err
			}
		}
		if t.name == "items" && t.end {
			return nil
		}
		e = xmlEntry{}
		open = t.name == "item" && !t.end && !t.empty
	}
}

// issues yields each <requestresponse> directly under an <issue>, then the issue.
// Deeper ones belong to Collaborator events and did not go to the issue's host.
func (x *xmlReader) issues() (err error) {
	issue := xmlIssue{}
	var depth int // how many elements are open inside the issue
	for err == nil {
		t, ok := x.nextTag()
		switch {
		case !ok:
			return errCut
		case t.name == "issues" && t.end:
			return x.endIssue(issue)
		case t.name == "issue":
			err = x.endIssue(issue)
			depth = 0
		case t.empty:
		case t.end:
			depth--
		case depth == 0 && t.name == "requestresponse":
			err = x.evidence(xmlEntry{url: issue["host"], comment: "Burp issue: " + issue["name"], evidence: true})
		case depth == 0 && slices.Contains(issueFields, t.name):
			issue[t.name] = x.value(t)
			depth++
		default:
			x.text(t, &cappedBuffer{})
			depth++
		}
	}
	return err
}

func (x *xmlReader) evidence(e xmlEntry) error {
	for {
		t, ok := x.nextTag()
		switch {
		case !ok:
			return errCut
		case t.name == "requestresponse" || t.name == "issue":
			return x.emitEntry(&e)
		}
		x.field(t, &e)
	}
}

func (x *xmlReader) field(t tag, e *xmlEntry) {
	if t.end {
		return
	}
	switch t.name {
	case "time":
		e.time = x.value(t)
	case "url":
		e.url = x.value(t)
	case "host":
		e.host = x.value(t)
	case "port":
		e.port = x.value(t)
	case "protocol":
		e.protocol = x.value(t)
	case "responselength":
		e.length = x.value(t)
	case "comment":
		e.comment = x.value(t)
	case "request":
		e.request = x.message(t, e)
		e.plainRequest = e.request != nil && !t.base64
	case "response":
		e.response = x.message(t, e)
		e.plainResponse = e.response != nil && !t.base64
	default:
		x.text(t, &cappedBuffer{})
	}
}

func (x *xmlReader) value(t tag) string {
	x.scratch.reset(maxField)
	x.text(t, &x.scratch)
	return string(bytes.TrimSpace(x.scratch.data))
}

func (x *xmlReader) message(t tag, e *xmlEntry) []byte {
	x.scratch.reset(maxEncoded)
	size, err := strconv.Atoi(e.length)
	sized := t.name == "response" && !t.base64 && err == nil && 0 < size && size <= httpmsg.MaxSize
	if !sized || !x.sizedSection(size, &x.scratch) {
		x.text(t, &x.scratch)
	}
	switch {
	case x.scratch.over:
		e.fault = errTooLarge
		return nil
	case len(bytes.TrimSpace(x.scratch.data)) == 0:
		return nil
	case !t.base64:
		return bytes.Clone(x.scratch.data)
	}
	message, err := appendBase64(nil, x.scratch.data)
	if err != nil {
		e.fault = fmt.Errorf("the %s is not valid base64", t.name)
	}
	return message
}

func (x *xmlReader) emitEntry(e *xmlEntry) error {
	out := httpmsg.Exchange{Request: e.request, Response: e.response, Source: httpmsg.FromBurpXML}
	switch {
	case e.fault != nil:
		return x.emit(Item{}, e.fault)
	case len(e.request) == 0:
		return x.emit(Item{}, errors.New("it has no request"))
	}
	addNote(&out, e.comment)
	x.times.setTime(&out, e.time)
	var err error
	out.Target, out.Guessed, err = e.target()
	repaired := out
	if e.port == "" && err == nil {
		repaired.Target, err = repairTarget(out.Target, e.url, httpmsg.Parse(out.Request).Get("Host"))
	}
	warning := x.lineEnds.repair(&repaired, e)
	item := itemOf(out, repaired)
	item.Evidence = e.evidence
	item.Warning = warning
	return x.emit(item, err)
}

func (e *xmlEntry) target() (t httpmsg.Target, guessed bool, err error) {
	if e.port != "" {
		t, _, err = httpmsg.SplitURL(e.protocol + "://" + net.JoinHostPort(strings.Trim(e.host, "[]"), e.port))
		if err == nil {
			return t, false, nil
		}
	}
	if e.url == "" {
		return httpmsg.GuessTarget(httpmsg.Parse(e.request))
	}
	t, _, err = httpmsg.SplitURL(e.url)
	return t, false, err
}

// An xmlIssue holds the fields of an <issue>, by the name of their element.
type xmlIssue map[string]string

// issueFields are the elements that are kept, as nextTag names them.
var issueFields = strings.Fields("name host path severity confidence issuedetail " +
	"issuebackground remediationdetail remediationbackground")

// endIssue yields the issue, if there is one, after its evidence.
func (x *xmlReader) endIssue(fields xmlIssue) error {
	if len(fields) == 0 {
		return nil
	}
	rating := func(name string) string { return strings.ToUpper(strings.ReplaceAll(fields[name], " ", "_")) }
	issue := httpmsg.Issue{
		Name: fields["name"], Severity: rating("severity"), Confidence: rating("confidence"), Path: cmp.Or(fields["path"], "/"),
		Detail:      cmp.Or(fields["issuedetail"], fields["issuebackground"]),
		Remediation: cmp.Or(fields["remediationdetail"], fields["remediationbackground"]),
	}
	issue.Target, _, _ = httpmsg.SplitURL(fields["host"])
	clear(fields)
	return x.yieldItem(Item{Issue: &issue})
}
