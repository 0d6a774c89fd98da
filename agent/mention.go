package agent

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

	"belay/internal/ingest"
	"belay/internal/store"
	"belay/privacy"
)

// burpPatience is how long a message waits for Burp's history or its Organizer.
const burpPatience = 5 * time.Second

// mention leaves alone addresses such as root@10.0.0.1.
var mention = regexp.MustCompile(`(?i)(?:^|[\s(,;])@(\d{1,18}|inbox|last)\b`)

var (
	errEmptyInbox = errors.New(`the inbox is empty; in Burp, right-click a request and choose "Send to Organizer". ` +
		"That takes PortSwigger's MCP Server, as burp-ai-agent has no Organizer tool")
	errNoLast = errors.New("@last found no exchange in scope; browse through Burp, paste a request, or use belay import")
)

// mentioned returns the exchanges in attach and those that text mentions. The
// history and the inbox move on, so a message keeps these ids and never looks again.
func (a *Agent) mentioned(ctx context.Context, text string, attach []int64, notice func(string)) ([]int64, error) {
	text, err := a.Pin(ctx, text, notice)
	if err != nil {
		return nil, err
	}
	ids := append(slices.Clone(attach), idsIn(mention, text)...)
	slices.Sort(ids)
	return slices.Compact(ids), a.checkFindings(ctx, text)
}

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
func (a *Agent) Pin(ctx context.Context, text string, notice func(string)) (string, error) {
	finders := map[string]func() (int64, error){
		"last":  sync.OnceValues(func() (int64, error) { return a.newest(ctx, notice) }),
		"inbox": sync.OnceValues(func() (int64, error) { return a.newestInInbox(ctx, notice) }),
	}
	var pinned strings.Builder
	copied := 0
	for _, at := range mention.FindAllStringSubmatchIndex(text, -1) {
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

// newest passes over what is out of scope, since a browser talks to others all the time.
func (a *Agent) newest(ctx context.Context, notice func(string)) (int64, error) {
	a.poll(ctx, "history", notice, func(ctx context.Context) error {
		pulled, err := a.feed.Sync(ctx, func() {})
		if pulled.Advice != "" { // it is given only once
			notice(pulled.Advice)
		}
		if errors.Is(err, ingest.ErrHeld) {
			notice("another belay polls Burp, so @last is the newest that it has stored")
		}
		return err
	})
	rules, err := a.scope(ctx)
	if err != nil {
		return 0, err
	}
	for s, err := range a.store.Exchanges.Find(ctx, store.Query{Range: store.Range{NewestFirst: true}, Scope: rules, HideOutOfScope: true}) {
		return s.ID, err
	}
	return 0, errNoLast
}

func (a *Agent) newestInInbox(ctx context.Context, notice func(string)) (int64, error) {
	a.poll(ctx, "inbox", notice, func(ctx context.Context) error {
		_, err := a.feed.Pull(ctx, ingest.Inbox)
		return err
	})
	newest, err := a.store.Inbox.Newest(ctx)
	if err == nil && newest.ID == 0 {
		err = errEmptyInbox
	}
	return newest.Exchange, err
}

func (a *Agent) poll(ctx context.Context, list string, notice func(string), pull func(context.Context) error) {
	if a.feed == nil {
		return
	}
	waiting, cancel := context.WithTimeout(ctx, burpPatience)
	defer cancel()
	switch err := pull(waiting); {
	case err == nil, errors.Is(err, ingest.ErrHeld), ctx.Err() != nil:
	case waiting.Err() != nil:
		notice("going on with the stored " + list + ": Burp is slow, and may be asking whether to allow access")
	default:
		notice(fmt.Sprintf("going on with the stored %s: %v", list, err))
	}
}

// announce tells the tester what goes with their message.
func (t *turn) announce(ctx context.Context, ids []int64) error {
	r, err := t.agent.vault.Redactor(ctx)
	if err != nil {
		return err
	}
	for _, id := range ids {
		x, err := t.agent.store.Exchanges.Get(ctx, id)
		if err != nil {
			return err
		}
		shown, err := t.agent.catalogue.Attachment(id).Render(ctx, r)
		if err != nil {
			return err
		}
		s := store.Summarize(x)
		t.emit(Attached{ID: id, Method: s.Method, URL: s.URL(), Status: s.Status, Size: len(shown.String()), Secrets: countSecrets(shown)})
	}
	return nil
}

func countSecrets(text privacy.Clean) int {
	secrets := map[string]bool{}
	for _, hidden := range text.Hidden() {
		if hidden.Kind != privacy.Host {
			secrets[hidden.StandIn] = true
		}
	}
	return len(secrets)
}
