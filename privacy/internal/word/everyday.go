package word

// Everyday reports whether a word is so common in HTTP, in payloads or in a note that it tells nothing.
func Everyday(w []byte) bool { return glue.Has(w) || everyday.Has(w) }

var everyday = NewList(`
	http https get post put patch delete head options host accept content type length encoding language connection close keep alive
	user agent cookie authorization bearer basic origin referer location cache control date server text html json xml plain form
	application charset www urlencoded gzip deflate true false null api login logout admin search script alert img src onerror svg
	select union where order sleep test name data page path query body header request response parameter value token session
	password account access error status check found idor xss sql sqli csrf ssrf cors jwt url injection reflected stored missing
	also any are been both but can could does each from has have into its may more only other same see should some than that
	their them then there these they this used uses using was were what when which while who will with without would
	read reads send sends sent show shows return returns change allow allows input output users owner note here need needs`)
