package judge

import "testing"

func TestAnAPIThatRepeatsAPublicProfileIsNoGraveLeak(t *testing.T) {
	const phone, other = "+44 20 7946 0321", "+44 20 7946 0958"
	for _, c := range []struct {
		name, profile string
		grave         bool
	}{
		{"on her profile", "<h1>alice</h1><p>Phone: " + phone, false},
		{"not on her profile", "<h1>alice</h1><p>Phone: " + other, true},
		{"on a page of no user's", "<h1>Customers</h1><p>Phone: " + phone, true},
	} {
		w := newWorld()
		profile, record := page(c.profile), jsonBody(`{"nr":41,"login":"alice","phone":"`+phone+`"}`)
		w.test(trial{owner: "bob", line: "/people", captured: profile, visitor: profile})
		w.test(trial{line: "/api/users/41", captured: record, visitor: record})
		if leak := w.outcomesAt("/api/users/41")[1].Leak; leak == nil || leak.Grave != c.grave {
			t.Errorf("%s: %+v", c.name, leak)
		}
	}
}

func TestWhatIsPublicIsQuotedLast(t *testing.T) {
	const bio, title = "Keeps the builds green", "The March salary bounced"
	w := newWorld()
	w.browse("alice", "POST /profile||bio="+bio+"&title="+title, page("Saved"))
	profile := jsonBody(`{"login":"alice","bio":"` + bio + `"}`)
	w.test(trial{line: "/api/people/1", captured: profile, visitor: profile})
	w.test(trial{line: "/api/issues/41", captured: jsonBody(`{"by":{"bio":"` + bio + `"},"title":"` + title + `"}`)})
	if shown := w.outcomesAt("/api/issues/41")[0].Shown; len(shown) < 2 || shown[0] != title {
		t.Errorf("%q", shown)
	}
}
