// Package mention finds what the tester's message attaches, such as @12, @last, @inbox and the finding @f3, and
// shows it to a model.
package mention

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"belay/burpapi"
	"belay/internal/ingest"
	"belay/internal/lazyregexp"
	"belay/internal/scope"
	"belay/internal/store"
	"belay/internal/vault"
)

// pollTimeout is how long a message waits for Burp's history or its Organizer.
const pollTimeout = 5 * time.Second

// exchangeMention leaves alone addresses such as root@10.0.0.1.
var exchangeMention = lazyregexp.New(`(?i)(?:^|[\s(,;])@(\d{1,18}|inbox|last)\b`)

// A finding is attached by its id, so that none of its text is ever read as the tester's.
var findingMention = lazyregexp.New(`(?i)(?:^|[\s(,;])@f(\d{1,18})\b`)

var citation = lazyregexp.New(`\B#(\d{1,18})\b`)

var (
	errEmptyInbox = errors.New(`the inbox is empty; in Burp, right-click a request and choose "Send to belay" or ` +
		`"Send to Organizer". That takes belay's extension or PortSwigger's, as burp-ai-agent has no Organizer tool`)
	errNoLast = errors.New("@last found no exchange in scope; browse through Burp, paste a request, or use belay import")
)

// Mentions resolves the mentions in the messages of one engagement.
type Mentions struct {
	Store  *store.Store
	Vault  *vault.Vault
	Scope  scope.Current
	Syncer *ingest.Syncer // nil while Burp is off
}

// Resolve returns the exchanges in attach and those that text mentions, and fails if a mentioned finding is
// not there. The history and the inbox move on, so a message keeps these ids and never looks again.
func (m *Mentions) Resolve(ctx context.Context, text string, attach []int64, notice func(string)) ([]int64, error) {
	text, err := m.Pin(ctx, text, notice)
	if err != nil {
		return nil, err
	}
	for _, id := range Findings(text) {
		if _, err := m.Store.Findings.Get(ctx, id); err != nil {
			return nil, fmt.Errorf("@f%d: %w; /findings lists them", id, err)
		}
	}
	ids := append(slices.Clone(attach), idsIn(exchangeMention(), text)...)
	slices.Sort(ids)
	return slices.Compact(ids), nil
}

// Findings returns the ids of the findings that text mentions.
func Findings(text string) []int64 {
	ids := idsIn(findingMention(), text)
	slices.Sort(ids)
	return slices.Compact(ids)
}

// Cited returns the ids of the exchanges that a reply or a result names as #12.
func Cited(text string) []int64 { return idsIn(citation(), text) }

// idsIn returns the number in the first group of each match.
func idsIn(pattern *regexp.Regexp, text string) (ids []int64) {
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		id, _ := strconv.ParseInt(match[1], 10, 64) // 18 digits always fit
		ids = append(ids, id)
	}
	return ids
}

// Pin polls Burp for each of @last and @inbox in text, and puts the id of its
// exchange in its place. It calls notice if it had to make do with what is stored.
func (m *Mentions) Pin(ctx context.Context, text string, notice func(string)) (string, error) {
	finders := map[string]func() (int64, error){
		"last":  sync.OnceValues(func() (int64, error) { return m.newest(ctx, notice) }),
		"inbox": sync.OnceValues(func() (int64, error) { return m.newestInInbox(ctx, notice) }),
	}
	var pinned strings.Builder
	copied := 0
	for _, at := range exchangeMention().FindAllStringSubmatchIndex(text, -1) {
		if find := finders[strings.ToLower(text[at[2]:at[3]])]; find != nil {
			id, err := find()
			if err != nil {
				return "", err
			}
			pinned.WriteString(text[copied:at[2]] + strconv.FormatInt(id, 10))
			copied = at[3]
		}
	}
	return pinned.String() + text[copied:], nil
}

// newest returns the id for @last. It passes over what is out of scope, since a browser talks to others all the time.
func (m *Mentions) newest(ctx context.Context, notice func(string)) (int64, error) {
	m.poll(ctx, "history", notice, func(ctx context.Context) error {
		pulled, err := m.Syncer.Sync(ctx, nil)
		if pulled.Advice != "" { // it is given only once
			notice(pulled.Advice)
		}
		if errors.Is(err, burpapi.ErrHeld) {
			notice("another belay polls Burp, so @last is the newest that it has stored")
		}
		return err
	})
	query, err := m.inScope(ctx)
	if err != nil {
		return 0, err
	}
	query.NewestFirst = true
	for s, err := range m.Store.Exchanges.Find(ctx, query) {
		return s.ID, err
	}
	return 0, errNoLast
}

func (m *Mentions) newestInInbox(ctx context.Context, notice func(string)) (int64, error) {
	m.poll(ctx, "inbox", notice, func(ctx context.Context) error {
		_, err := m.Syncer.Pull(ctx, ingest.Inbox)
		return err
	})
	newest, err := m.Store.Inbox.Newest(ctx)
	if err == nil && newest.ID == 0 {
		err = errEmptyInbox
	}
	return newest.Exchange, err
}

// poll pulls one of Burp's lists. If that fails or takes long, it tells the tester that the store must do.
func (m *Mentions) poll(ctx context.Context, list string, notice func(string), pull func(context.Context) error) {
	if m.Syncer == nil {
		return
	}
	waiting, cancel := context.WithTimeout(ctx, pollTimeout)
	defer cancel()
	switch err := pull(waiting); {
	case err == nil, errors.Is(err, burpapi.ErrHeld), ctx.Err() != nil:
	case waiting.Err() != nil:
		notice("going on with the stored " + list + ": Burp is slow, and may be asking whether to allow access")
	default:
		notice(fmt.Sprintf("going on with the stored %s: %v", list, err))
	}
}
