package link

import (
	"context"
	"fmt"

	"belay/burpapi"
)

// A claimedProject is the engagement's copy of one of Burp's projects. An engagement that has taken nothing from a project is
// not tied to it, so a Burp that was only passed through raises no question later.
type claimedProject struct {
	burpapi.Project
	origin burpapi.Origin
}

// claim must come before anything is stored.
func (p *claimedProject) claim(ctx context.Context) error {
	if stored, err := p.Origin(ctx); stored.Project != "" || err != nil {
		return err
	}
	return p.confirm(ctx)
}

// confirm is claim for a history whose rows agree with the stored ones.
func (p *claimedProject) confirm(ctx context.Context) error { return p.SetOrigin(ctx, p.origin) }

// isCertain reports whether this very loading of the extension was confirmed. The project's id alone leaves a doubt,
// since Burp does not promise that each temporary project gets its own.
func (p *claimedProject) isCertain(ctx context.Context) (bool, error) {
	stored, err := p.Origin(ctx)
	return stored == p.origin, err
}

// An otherProjectError matches burpapi.ErrOtherProject. It is the project's name.
type otherProjectError string

func (otherProjectError) Is(target error) bool { return target == burpapi.ErrOtherProject }

func (e otherProjectError) Error() string {
	return fmt.Sprintf("the project in Burp, %.60q, is not the one that this engagement was filled from", string(e))
}
