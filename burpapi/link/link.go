// Package link talks to belay's own extension, which is in burpapi/extension with its protocol. That extension gives whole
// messages under Burp's own numbers, says when it has news, and sends exactly the bytes that it is given. Start with [New].
package link

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"belay/burpapi"
	"belay/internal/wait"
)

const name = "belay's extension"

// ErrAbsent says that no running Burp has the extension, as far as belay can tell.
var ErrAbsent = errors.New("no running Burp has belay's extension; add belay-burp.jar in Burp's Extensions tab")

// New returns a client for the Burp that has the extension. If o.URL starts with Scheme, only the Burp there counts.
func New(o burpapi.Options) burpapi.Client {
	l := &link{options: o, attaching: wait.NewLock(), pushed: wait.NewSignal()}
	var end context.CancelFunc
	l.lasting, end = context.WithCancel(context.Background())
	return burpapi.Client{
		Source:   source{l},
		Actions:  burpapi.Actions{Sender: sender{l}, Controls: controls{l}, AI: controls{l}},
		SelfTest: l.selfTest,
		Close: func() error {
			end()
			return nil
		},
	}
}

// A link finds the extension, and finds it again whenever Burp comes back. It implements burpapi.Status.
type link struct {
	options burpapi.Options
	lasting context.Context // ends when the client is closed
	pushed  wait.Signal

	attaching wait.Lock
	attached  atomic.Pointer[attachment] // the last, which may have ended
	failure   atomic.Pointer[error]      // why the last attempt failed
}

func (l *link) Connect(ctx context.Context) error {
	_, err := l.attach(ctx)
	return err
}

func (l *link) Extension() burpapi.Extension {
	a := l.attached.Load()
	if a == nil {
		return burpapi.Extension{}
	}
	return burpapi.Extension{Name: name, Reachable: !a.ended(), Connection: a.number, Pushes: true}
}

func (l *link) Lacks(tool string) error {
	if failure := l.failure.Load(); failure != nil {
		return *failure
	}
	if a := l.attached.Load(); a != nil && burpapi.NeedsProfessional(tool) && !a.hello.Flag("professional") {
		return burpapi.ErrCommunity
	}
	return nil
}

// attach returns the present attachment, and makes one if need be.
func (l *link) attach(ctx context.Context) (*attachment, error) {
	if err := l.attaching.Lock(ctx); err != nil {
		return nil, fmt.Errorf("nothing was sent: %w", err)
	}
	defer l.attaching.Unlock()
	present := l.attached.Load()
	lasts := present != nil && !present.ended()
	if lasts && l.checkProject(ctx, present) == nil {
		return present, nil
	}
	var a *attachment
	to, err := l.find(ctx) // the engagement's own Burp may have started since another was attached
	if lasts && (err != nil || to.url() == present.address.url()) {
		return present, nil
	}
	if lasts {
		present.end()
	}
	if err == nil {
		a, err = attach(l.lasting, to, l.pushed)
	}
	if err != nil && ctx.Err() != nil {
		return nil, fmt.Errorf("nothing was sent: %w", ctx.Err())
	}
	if err != nil {
		err = fmt.Errorf("%w: %w", burpapi.ErrUnreachable, err)
		l.failure.Store(&err)
		return nil, err
	}
	l.attached.Store(a)
	l.failure.Store(nil)
	return a, nil
}

// checkProject fails if Burp holds another project than the engagement was filled from.
func (l *link) checkProject(ctx context.Context, a *attachment) error {
	own, err := l.ownProject(ctx)
	if err == nil && own != "" && own != a.project() {
		return otherProjectError(a.hello.Text("projectName"))
	}
	return err
}

func (l *link) ownProject(ctx context.Context) (string, error) {
	if l.options.Project == nil {
		return "", nil
	}
	return l.options.Project(ctx)
}

// attachToOwn is attach for a caller that must not reach another client's Burp. That one would log this client's
// requests, apply its own session rules to them, and give a model its own traffic.
func (l *link) attachToOwn(ctx context.Context) (*attachment, error) {
	a, err := l.attach(ctx)
	if err == nil {
		err = l.checkProject(ctx, a)
	}
	if other, isOther := errors.AsType[otherProjectError](err); isOther {
		return nil, fmt.Errorf("%s, so belay does not use it; open this client's project in Burp or, if it is this client's, "+
			"type /sync accept or run belay sync --accept", other.Error())
	}
	return a, err
}

// attachFor is attachToOwn for a caller that needs one tool.
func (l *link) attachFor(ctx context.Context, tool string) (*attachment, error) {
	a, err := l.attachToOwn(ctx)
	if err != nil {
		return nil, err
	}
	return a, l.Lacks(tool)
}

// A candidate is a running Burp with the extension.
type candidate struct {
	address
	project, projectName string
}

// find returns the only Burp that answers or, of several, the one that holds the engagement's project.
func (l *link) find(ctx context.Context) (address, error) {
	running, err := l.candidates(ctx)
	switch len(running) {
	case 0:
		return address{}, err
	case 1:
		return running[0].address, nil
	}
	project, err := l.ownProject(ctx)
	if err != nil {
		return address{}, err
	}
	if own := slices.DeleteFunc(slices.Clone(running), func(c candidate) bool { return c.project != project }); len(own) == 1 {
		return own[0].address, nil
	}
	var choices []string
	for _, c := range running {
		choices = append(choices, fmt.Sprintf("--burp %s for %.60q", c.url(), c.projectName))
	}
	return address{}, fmt.Errorf("%d Burps are running, so say once which is this client's: %s",
		len(running), strings.Join(choices, ", or "))
}

// candidates greets each address in the folder of links. Its error counts only if none answers.
func (l *link) candidates(ctx context.Context) (running []candidate, whyNone error) {
	addresses, faults := addressesIn(l.options.Links)
	var mismatch, stranger error
	for _, to := range addresses {
		if strings.HasPrefix(l.options.URL, Scheme) && to.url() != l.options.URL {
			continue
		}
		c, err := dial(ctx, to)
		_, otherVersion := errors.AsType[versionError](err)
		switch {
		case err == nil:
			c.close()
			running = append(running, candidate{to, c.hello.Text("project"), c.hello.Text("projectName")})
		case otherVersion:
			mismatch = err
		case errors.Is(err, errStranger):
			stranger = fmt.Errorf("%w. What answers at %s does not know its token; after a tunnel or a pasted line, run belay link again",
				ErrAbsent, to.hostPort())
		}
	}
	return running, cmp.Or(mismatch, faults, stranger, ErrAbsent)
}
