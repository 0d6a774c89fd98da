package audit

import (
	"bytes"
	"errors"
	"fmt"

	"belay/internal/activity"
	"belay/internal/screen"
)

// A Verdict is what Verify found. Its JSON is what belay audit verify prints.
type Verdict struct {
	Intact  bool   `json:"intact"`
	Records int64  `json:"records"` // the sound records before any fault
	Files   int    `json:"files"`
	Last    string `json:"last"`  // the hash of the last sound record
	Tears   int    `json:"tears"` // lines that a crash left unfinished
	Fault   *Fault `json:"fault,omitempty"`
}

// A Fault is the first sign of tampering.
type Fault struct {
	Kind   string `json:"kind"` // edited, inserted, missing, moved, replaced, cut or head
	Record int64  `json:"record"`
	File   string `json:"file"`
	Line   int    `json:"line,omitempty"`
	Text   string `json:"text"`

	found int64 // the number of the record that is in a missing record's place
}

// String returns the verdict as a sentence.
func (v Verdict) String() string {
	if f := v.Fault; f != nil {
		if f.Line == 0 {
			return "the audit log is broken: " + f.Text
		}
		return fmt.Sprintf("the audit log is broken: %s (%s, line %d)", f.Text, f.File, f.Line)
	}
	text := fmt.Sprintf("the audit log is intact: %s in %s, ending in %s",
		screen.Count(int(v.Records), "record"), screen.Count(v.Files, "file"), v.Last)
	if v.Tears > 0 {
		text += fmt.Sprintf("; %s torn by a crash before anything relied on it", screen.Count(v.Tears, "line"))
	}
	return text
}

// Verify follows the chain from the first record to the head. An error means that it could not check; tampering is a
// Fault in the verdict.
func (s *Snapshot) Verify() (Verdict, error) {
	if s.keyError != nil {
		return Verdict{}, fmt.Errorf("the audit log cannot be verified: %w", s.keyError)
	}
	h, headError := s.openHead(s.signer, s.head)
	if errors.Is(headError, errNewer) {
		return Verdict{}, headError
	}
	v := verifier{signer: s.signer, head: h, last: chainStart()}
	for _, name := range s.files {
		data, err := s.content(name)
		if err != nil {
			return Verdict{}, err
		}
		v.verifyFile(name, data)
	}
	switch {
	case v.Fault != nil:
	case headError != nil:
		v.Fault = &Fault{Kind: "head", Record: v.last.seq + 1, File: headName, Text: headError.Error()}
	case v.last.seq < h.Seq:
		v.Fault = &Fault{
			Kind: "cut", Record: v.last.seq + 1, File: logName, Text: recordRange(v.last.seq+1, h.Seq) + " cut from the end of the log",
		}
	case v.endsTorn:
		v.Tears++
	}
	v.Intact = v.Fault == nil
	v.Records = v.last.seq
	v.Last = v.last.mac
	return v.Verdict, nil
}

func recordRange(first, last int64) string {
	if first == last {
		return fmt.Sprintf("record %d is", first)
	}
	return fmt.Sprintf("records %d to %d are", first, last)
}

type verifier struct {
	Verdict
	signer   signer
	head     head
	last     chainLink
	endsTorn bool
}

func (v *verifier) verifyFile(name string, data []byte) {
	if len(data) > 0 {
		v.Files++
	}
	if name == logName {
		var torn []byte
		data, torn = splitTornLine(data)
		v.endsTorn = torn != nil
	}
	for number, line := range numberedLines(data) {
		l, genuine := v.signer.check(lineLabel, line)
		if v.Fault != nil {
			if genuine {
				v.refineFault(l)
			}
			continue
		}
		v.Fault = v.faultAt(l, genuine, line)
		if v.Fault != nil {
			v.Fault.File, v.Fault.Line = name, number
			continue
		}
		v.last = l
		if bytes.Contains(line, []byte(`,"kind":"`+activity.Torn+`"`)) {
			v.Tears++
		}
	}
}

// faultAt returns what is wrong with the next line, or nil.
func (v *verifier) faultAt(l chainLink, genuine bool, line []byte) *Fault {
	next := v.last.seq + 1
	fault := func(kind, format string, args ...any) *Fault {
		return &Fault{Kind: kind, Record: next, Text: fmt.Sprintf(format, args...), found: l.seq}
	}
	switch {
	case !genuine && next > v.head.Seq && v.head.Version != 0:
		return fault("inserted", "a line that belay did not write was inserted after record %d", next-1)
	case !genuine && bytes.HasPrefix(line, []byte(beforeSeq)) && !bytes.HasSuffix(line, []byte("}")):
		return fault("cut", "record %d is cut short", next)
	case !genuine:
		return fault("edited", "record %d was edited", next)
	case l.seq > next:
		return fault("missing", "%s missing", recordRange(next, l.seq-1))
	case l.seq < next:
		return fault("inserted", "a copy of record %d was inserted after record %d", l.seq, next-1)
	case l.prev != v.last.mac:
		return fault("replaced",
			"record %d does not follow the one before it; one of them was replaced from another copy of the log", next)
	case l.seq == v.head.Seq && l.mac != v.head.Last:
		return fault("replaced", "record %d is not the one in the head; one of them was replaced from another copy of the log", next)
	}
	return nil
}

// refineFault corrects a fault when the record that it names turns up further on.
func (v *verifier) refineFault(l chainLink) {
	switch f := v.Fault; {
	case l.seq != f.Record:
	case f.Kind == "missing":
		f.Kind = "moved"
		f.Text = fmt.Sprintf("record %d was moved: it comes later, and record %d stands in its place", f.Record, f.found)
	case f.Kind == "edited" || f.Kind == "cut":
		f.Kind = "inserted"
		f.Text = fmt.Sprintf("a line that belay did not write was inserted before record %d", f.Record)
	}
}
