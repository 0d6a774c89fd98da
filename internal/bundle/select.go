package bundle

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"belay/internal/activity"
	"belay/internal/audit"
)

// A Subject is what a bundle is about: a saved chat, or else all that one launch did outside saved chats.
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

// Name returns a few letters and digits that tell it from others.
func (s Subject) Name() string {
	if s.Chat != 0 {
		return fmt.Sprint("chat-", s.Chat)
	}
	return "run-" + activity.Hash(s.Session)[:8]
}

// leastOfTrace keeps a chat's number from being taken for part of a trace id.
const leastOfTrace = 8

// Find returns the subject that a chat's number or a part of a trace id names, or with neither the newest.
func Find(log *audit.Snapshot, wanted string) (Subject, error) {
	wanted = strings.ToLower(strings.TrimSpace(wanted))
	chat, _ := strconv.ParseInt(strings.TrimLeft(wanted, "chat=#- "), 10, 64)
	var found Subject
	several := false
	err := log.Each(func(r audit.Record) error {
		if r.Trace != "" && (wanted == "" || chat > 0 && r.Chat == chat || len(wanted) >= leastOfTrace && strings.Contains(r.Trace, wanted)) {
			several, found = several || wanted != "" && found != Subject{} && found != subjectOf(r), subjectOf(r)
		}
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
