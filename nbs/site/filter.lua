-- A figure's caption, without its markup, is also its alternative text.
function Figure(figure)
  local alt = pandoc.write(pandoc.Pandoc(figure.caption.long), "plain", { wrap_text = "none" })
  return figure:walk({ Image = function(image)
    image.attributes["fig-alt"] = image.attributes["fig-alt"] or alt:gsub("%s+$", "")
    return image
  end })
end

-- MathML would set a space after the comma in 66{,}049.
function Math(math)
  math.text = math.text:gsub("(%d+){,}(%d%d%d)", "\\text{%1,%2}")
  return math
end

-- A long name in a heading may break after a dot or an underscore, here and in the table of contents.
function Header(header)
  return header:walk({ Str = function(word)
    local html, breaks = word.text:gsub("(%a[._])(%a)", "%1<wbr>%2")
    if breaks > 0 and not word.text:find("[<&]") then return pandoc.RawInline("html", html) end
  end })
end

-- A browser may break the line on either side of a formula. Its brackets and punctuation stay with it.
function Inlines(inlines)
  for i = #inlines, 1, -1 do
    if inlines[i].t == "Math" and inlines[i].mathtype == "InlineMath" then
      local before, after = inlines[i - 1], inlines[i + 1]
      local opens = before and before.t == "Str" and before.text == "("
      local closes = after and after.t == "Str" and after.text:match("^[.,;:?)]+$")
      if opens or closes then
        inlines:insert(closes and i + 2 or i + 1, pandoc.RawInline("html", "</span>"))
        inlines:insert(opens and i - 1 or i, pandoc.RawInline("html", '<span class="unbroken">'))
      end
    end
  end
  return inlines
end
