package bundle

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"belay/internal/activity"
	"belay/internal/audit"
)

// A Subject is what a bundle is about: a saved chat, or else all that one run of belay did outside saved chats.
type Subject struct {
	Chat    int64
	Session string
}

func subjectOf(r audit.Record) Subject {
	if r.Chat != 0 {
		return Subject{Chat: r.Chat}
	}
	return Subject{Session: r.Session}
}

// Name returns a short name for the subject that is safe in a file name.
func (s Subject) Name() string {
	if s.Chat != 0 {
		return fmt.Sprint("chat-", s.Chat)
	}
	return "run-" + activity.Hash(s.Session)[:8]
}

// minTracePart keeps a chat's number from being taken for part of a trace id.
const minTracePart = 8

// Find returns the subject that wanted names, by a chat's number or by a part of a trace id. If wanted is empty, it
// returns the newest subject.
func Find(log *audit.Snapshot, wanted string) (Subject, error) {
	wanted = strings.ToLower(strings.TrimSpace(wanted))
	chat, _ := strconv.ParseInt(strings.TrimLeft(wanted, "chat=#- "), 10, 64)
	var found Subject
	several := false
	err := log.Each(func(r audit.Record) error {
		named := chat > 0 && r.Chat == chat || len(wanted) >= minTracePart && strings.Contains(r.Trace, wanted)
		if r.Trace == "" || wanted != "" && !named {
			return nil
		}
		if named && found != (Subject{}) && found != subjectOf(r) {
			several = true
		}
		found = subjectOf(r)
		return nil
	})
	switch {
	case err != nil:
	case found == Subject{}:
		err = errors.New("the audit log has no such chat; belay audit show lists chats' numbers and trace ids")
	case several:
		err = errors.New("that is part of several chats' trace ids; give more of it")
	}
	return found, err
}

// An extract is one subject's records, and counts of what the log has besides.
type extract struct {
	records                  []audit.Record
	otherPrompts, otherSends int
}

func extractOf(log *audit.Snapshot, subject Subject) (x extract, err error) {
	err = log.Each(func(r audit.Record) error {
		switch {
		case r.Trace != "" && subjectOf(r) == subject:
			x.records = append(x.records, r)
		case r.Kind == activity.Prompt:
			x.otherPrompts++
		case r.Kind == activity.Send:
			x.otherSends++
		}
		return nil
	})
	return x, err
}
