package endpoint

import (
	"path"
	"strings"
)

// The lists are constants, so that they cost nothing when belay starts. Each word has a space on both sides.
const (
	actionWords = " add all bulk cancel change check confirm count create delete destroy detail details download edit export get " +
		"history import index list new remove save search send set show update upload view "
	routeWords = " auth config current debug forgot graphql health invite latest login logout me password profile refresh " +
		"register reset self settings sign signin signup status token verify "
	// rootWords name the places below which stand resources or pages, not items.
	rootWords = " api rest admin app internal settings preferences options analytics stats tools utils mobile web static assets "
	// pageWords name what most applications have a page for.
	pageWords = " about account activity billing cart checkout contact dashboard explore feed help home inbox issues members " +
		"notifications overview privacy security summary team terms wiki "
	// roleWords are common both as the name of an account and as a part of a site.
	roleWords = " admin administrator root user test guest demo staff support manager editor author customer client service " +
		"system dev developer operator moderator owner member seller buyer vendor partner teacher student doctor patient " +
		"employee agent public shop blog sales "
	accountWords = " user u member profile people person account author "
	ownerWords   = " user username owner org organization tenant namespace workspace "
	// revisionWords come before the name of a revision, which the path of a file follows.
	revisionWords = " branch tag blob tree "
	uploadWords   = " attachment upload download file media "
	// keyWords come before their value, as in /category/shoes.
	keyWords          = " branch tag blob category author lang locale "
	handlerExtensions = " .php .asp .aspx .ashx .jsp .do .action .cgi .cfm "
)

func listed(list, word string) bool {
	const longest = 16
	return word != "" && len(word) <= longest && !strings.Contains(word, " ") &&
		strings.Contains(list, " "+strings.ToLower(word)+" ")
}

// firstWord returns the start of a name such as password_reset.
func firstWord(name string) string {
	if end := strings.IndexAny(name, "-_."); end >= 0 {
		return name[:end]
	}
	return name
}

// isRoute reports whether a segment is probably a fixed route of the application, however many siblings it has.
func isRoute(name string) bool {
	return isRoot(name) || IsHandler(name) || firstWord(name) == "" ||
		!isTitle(name) && (isAction(name) || listed(routeWords, firstWord(name)))
}

func isRoot(name string) bool {
	return name == "" || listed(rootWords, name) || (name[0] == 'v' || isDigit(name[0])) && version().MatchString(name)
}

// IsHandler reports whether a path or a segment names a program, such as index.php.
func IsHandler(name string) bool { return listed(handlerExtensions, path.Ext(name)) }

// isAction reports whether a segment names what can be done to any kind of record.
func isAction(name string) bool { return listed(actionWords, firstWord(name)) }

func isTitle(name string) bool { return strings.Count(name, "-") >= 2 }
func isPlural(name string) bool {
	return strings.HasSuffix(name, "s") && !strings.HasSuffix(name, "ss")
}
func isPageWord(name string) bool     { return listed(pageWords, name) }
func isRole(name string) bool         { return listed(roleWords, name) }
func isKeyWord(name string) bool      { return listed(keyWords, name) }
func isRevisionWord(name string) bool { return listed(revisionWords, name) }
func isOwnerWord(name string) bool    { return listed(ownerWords, name) }

func isUploadWord(name string) bool { return listed(uploadWords, strings.TrimSuffix(name, "s")) }

func isNumberedName(name string) bool {
	return 'A' <= name[0] && name[0] <= 'Z' && numberedName().MatchString(strings.TrimSuffix(name, extensionOf(name)))
}

// listsUsers reports whether the names of accounts follow a segment.
func listsUsers(s Segment) bool {
	return s.Kind == Literal && listed(accountWords, strings.TrimSuffix(s.Text, "s"))
}

// isPlainWord reports whether text has only the characters that the name of a route would.
func isPlainWord(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune("-_.", r)
	})
}
