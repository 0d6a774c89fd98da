package link

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"belay/burpapi"
	"belay/internal/record"
	"belay/internal/wait"
)

// news are the parts of Burp that have changed since belay read them, a bit each.
type news uint32

const (
	historyNews news = 1 << iota
	socketNews
	journalNews
	scopeNews

	trafficNews = historyNews | socketNews | journalNews
)

func newsIn(changed *record.Record) (all news) {
	for bit, flag := range []string{"history", "sockets", "journal", "scope"} {
		if changed.Flag(flag) {
			all |= 1 << bit
		}
	}
	return all
}

var errReplaced = errors.New("the extension was loaded again or Burp has opened another project, so nothing was done; try again")

// An attachment is belay's link to one loading of the extension, in one project. It ends when either does.
type attachment struct {
	address address
	hello   *record.Record
	number  int64 // for burpapi.Extension.Connection

	lasting context.Context
	end     context.CancelFunc
	pushed  wait.Signal
	unread  atomic.Uint32 // news
	scope   atomic.Pointer[[]byte]
}

// attach has a connection watch for news, until ctx or the connection ends. It sends pushed at each, and at the end.
func attach(ctx context.Context, to address, pushed wait.Signal) (*attachment, error) {
	a := &attachment{address: to, number: rand.Int64(), pushed: pushed}
	a.lasting, a.end = context.WithCancel(ctx)
	watching, err := dial(a.lasting, to)
	if err != nil {
		a.end()
		return nil, err
	}
	a.hello = watching.hello
	a.unread.Store(uint32(trafficNews | scopeNews))
	go a.watch(watching)
	return a, nil
}

func (a *attachment) watch(watching *connection) {
	defer a.pushed.Send()
	defer a.end()
	defer watching.close()
	// Burp's handlers run before a row or a message is in its lists, so each piece of news is repeated a few times.
	delays := []time.Duration{50 * time.Millisecond, 150 * time.Millisecond, 600 * time.Millisecond, 3 * time.Second}
	echoes := make([]*time.Timer, len(delays))
	for i, delay := range delays {
		echoes[i] = time.AfterFunc(delay, func() { a.announce(historyNews | socketNews) })
		defer echoes[i].Stop()
	}
	_, _ = watching.call(record.New("watch"), func(changed *record.Record) error {
		a.announce(newsIn(changed))
		for i, delay := range delays {
			echoes[i].Reset(delay)
		}
		return nil
	})
}

func (a *attachment) announce(n news) {
	a.keep(n)
	a.pushed.Send()
}

// keep notes news for the next reading, and wakes nobody.
func (a *attachment) keep(n news) { a.unread.Or(uint32(n)) }

// take returns those of the wanted news that there are, which then count as read.
func (a *attachment) take(wanted news) news { return news(a.unread.And(^uint32(wanted))) & wanted }

func (a *attachment) ended() bool { return a.lasting.Err() != nil }

func (a *attachment) project() string { return a.hello.Text("project") }

func (a *attachment) instance() string { return a.hello.Text("instance") }

// open returns a connection for one call. If another Burp or another project answers, the attachment ends.
func (a *attachment) open(ctx context.Context) (*connection, error) {
	c, err := dial(ctx, a.address)
	switch {
	case ctx.Err() != nil && err != nil:
		return nil, fmt.Errorf("nothing was sent: %w", ctx.Err())
	case err != nil:
		a.end()
		return nil, fmt.Errorf("%w: its extension has stopped answering; see that Burp is still running", burpapi.ErrUnreachable)
	case c.hello.Text("instance") != a.instance() || c.hello.Text("project") != a.project():
		c.close()
		a.end()
		return nil, errReplaced
	}
	return c, nil
}

// read makes a call that changes nothing.
func (a *attachment) read(ctx context.Context, call *record.Record, visit func(*record.Record) error) (string, error) {
	c, err := a.open(ctx)
	if err != nil {
		return "", cmp.Or(ctx.Err(), err)
	}
	defer c.close()
	text, err := c.call(call, visit)
	if err != nil {
		return "", cmp.Or(ctx.Err(), err)
	}
	return text, nil
}

// act makes a call that may change something. It is never repeated: Burp has no cancel, so a call with no answer may still run.
func (a *attachment) act(ctx context.Context, call *record.Record, visit func(*record.Record) error) (string, error) {
	c, err := a.open(ctx)
	if err != nil {
		return "", err
	}
	defer c.close()
	text, err := c.call(call, visit)
	if errors.Is(err, errBroke) {
		const why = "Burp got the call but gave no answer, so it may be carried out yet; it is not retried"
		return "", fmt.Errorf("%w: %s", burpapi.ErrOutcomeUnknown, why)
	}
	if _, thrown := errors.AsType[thrownError](err); thrown {
		return "", fmt.Errorf("%w: %w", burpapi.ErrOutcomeUnknown, err)
	}
	return text, err
}
