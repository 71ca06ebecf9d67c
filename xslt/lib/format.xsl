<?xml version="1.0" encoding="UTF-8"?>
<!-- Numbers and text as people read them. Knows nothing of the result document.

     XPath writes numbers from 2^31 on with an exponent, and format-number does not round as printf
     does, so every computed number goes through f:integer or f:fixed. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:exsl="http://exslt.org/common"
    xmlns:func="http://exslt.org/functions" xmlns:math="http://exslt.org/math"
    xmlns:str="http://exslt.org/strings" xmlns:f="urn:diskspd:format"
    extension-element-prefixes="func" exclude-result-prefixes="exsl f math str">

  <xsl:import href="audience.xsl"/>

  <xsl:variable name="nl" select="'&#10;'"/>
  <xsl:variable name="tab" select="'&#9;'"/>
  <!-- Stands for a figure that does not exist. -->
  <xsl:variable name="none" select="'–'"/>

  <!-- One of two strings. Both are evaluated. -->
  <func:function name="f:if">
    <xsl:param name="test"/>
    <xsl:param name="then"/>
    <xsl:param name="else" select="''"/>
    <func:result select="concat(substring($then, 1 div boolean($test)),
        substring($else, 1 div not($test)))"/>
  </func:function>

  <func:function name="f:or">
    <xsl:param name="text"/>
    <xsl:param name="fallback"/>
    <func:result select="concat($text, substring($fallback, 1 div not(string($text))))"/>
  </func:function>

  <func:function name="f:is-number">
    <xsl:param name="value"/>
    <func:result select="number($value) * 0 = 0"/>
  </func:function>

  <func:function name="f:max">
    <xsl:param name="a"/>
    <xsl:param name="b"/>
    <xsl:choose>
      <xsl:when test="$a &gt; $b or not(f:is-number($b))">
        <func:result select="number($a)"/>
      </xsl:when>
      <xsl:otherwise><func:result select="number($b)"/></xsl:otherwise>
    </xsl:choose>
  </func:function>

  <func:function name="f:min">
    <xsl:param name="a"/>
    <xsl:param name="b"/>
    <func:result select="-f:max(-$a, -$b)"/>
  </func:function>

  <!-- A quotient that is 0 when there is nothing to divide by. -->
  <func:function name="f:ratio">
    <xsl:param name="amount"/>
    <xsl:param name="base"/>
    <xsl:choose>
      <xsl:when test="$base &gt; 0"><func:result select="$amount div $base"/></xsl:when>
      <xsl:otherwise><func:result select="0"/></xsl:otherwise>
    </xsl:choose>
  </func:function>

  <func:function name="f:log10">
    <xsl:param name="value"/>
    <func:result select="math:log($value) div math:log(10)"/>
  </func:function>

  <func:function name="f:integer">
    <xsl:param name="value"/>
    <func:result select="format-number($value, '0')"/>
  </func:function>

  <!-- printf's %.Nf, for 1 to 6 places and a value that is not negative. Scaling can round a value
       onto a tie, so Dekker's product recovers what was lost; a true tie goes to the even
       digit. -->
  <func:function name="f:fixed">
    <xsl:param name="value"/>
    <xsl:param name="places"/>
    <xsl:variable name="scale" select="number(substring('1000000', 1, $places + 1))"/>
    <xsl:variable name="scaled" select="$value * $scale"/>
    <xsl:variable name="high" select="$value * 134217729 - ($value * 134217729 - $value)"/>
    <xsl:variable name="lost" select="($high * $scale - $scaled) + ($value - $high) * $scale"/>
    <xsl:variable name="rest" select="$scaled - floor($scaled)"/>
    <xsl:variable name="units" select="floor($scaled) + ($rest &gt; 0.5 or $rest = 0.5 and
        ($lost &gt; 0 or $lost = 0 and floor($scaled) mod 2 = 1))"/>
    <func:result select="concat(format-number(floor($units div $scale), '0'), '.',
        substring($scale + $units mod $scale, 2))"/>
  </func:function>

  <!-- A count with its thousands marked. -->
  <func:function name="f:count">
    <xsl:param name="value"/>
    <func:result select="f:if(f:is-number($value), format-number($value, '#,##0'), $none)"/>
  </func:function>

  <!-- With so many significant digits, and no zeros at the end of a fraction: 65,000, 0.31. A tie such
       as 1.235 goes up, also where its binary form is a little less. -->
  <func:function name="f:significant">
    <xsl:param name="value"/>
    <xsl:param name="digits"/>
    <xsl:variable name="unit" select="math:power(10, f:magnitude($value) + 1 - $digits)"/>
    <func:result select="f:if($value &gt; 0,
        format-number(round($value div $unit * 1.0000000000001) * $unit, '#,##0.#########'), '0')"/>
  </func:function>

  <!-- The power of ten of the first digit. The margin allows for the logarithm's rounding. -->
  <func:function name="f:magnitude">
    <xsl:param name="value"/>
    <func:result select="floor(f:log10($value) + 0.000000001)"/>
  </func:function>

  <!-- The digits of a mean, down to the first of its interval's half-width; from 1 to 3. -->
  <func:function name="f:supported-digits">
    <xsl:param name="value"/>
    <xsl:param name="half-width"/>
    <func:result select="number(f:if($half-width &gt; 0 and $value &gt; 0,
        f:max(f:min(f:magnitude($value) - f:magnitude($half-width) + 1, 3), 1), 3))"/>
  </func:function>

  <!-- Three significant digits, or all of them before the point: 0.0123, 1.20, 65,112. For people
       the last is 65,100. -->
  <func:function name="f:figure">
    <xsl:param name="value"/>
    <xsl:variable name="size" select="math:abs($value)"/>
    <xsl:variable name="places"
        select="($size &lt; 99.95) + ($size &lt; 9.995) + ($size &lt; 0.9995)
            + ($size &lt; 0.09995) + ($size &lt; 0.009995)"/>
    <xsl:choose>
      <xsl:when test="not(f:is-number($value))"><func:result select="$none"/></xsl:when>
      <xsl:when test="$size = 0"><func:result select="'0'"/></xsl:when>
      <xsl:when test="$f:for-people and $value &gt;= 1000">
        <func:result select="f:significant($value, 3)"/>
      </xsl:when>
      <xsl:otherwise>
        <func:result select="format-number($value,
            substring('#,##0.00000', 1, 5 + $places + ($places &gt; 0)))"/>
      </xsl:otherwise>
    </xsl:choose>
  </func:function>

  <!-- A figure in the unit that suits it. `units` holds names four characters wide, each `step`
       times the one before. -->
  <func:function name="f:scaled">
    <xsl:param name="value"/>
    <xsl:param name="step"/>
    <xsl:param name="units"/>
    <xsl:choose>
      <xsl:when test="not(f:is-number($value))"><func:result select="$none"/></xsl:when>
      <xsl:when test="$value &gt;= $step - 0.5 and string-length($units) &gt; 4">
        <func:result select="f:scaled($value div $step, $step, substring($units, 5))"/>
      </xsl:when>
      <xsl:otherwise>
        <func:result select="concat(f:figure($value), ' ',
            normalize-space(substring($units, 1, 4)))"/>
      </xsl:otherwise>
    </xsl:choose>
  </func:function>

  <func:function name="f:time">
    <xsl:param name="ms"/>
    <func:result select="f:if($ms = 0, '0 ms', f:scaled($ms * 1000000, 1000, 'ns  µs  ms  s'))"/>
  </func:function>

  <!-- A time that is known only to the microsecond, as DiskSpd's elements hold it. -->
  <func:function name="f:coarse-time">
    <xsl:param name="ms"/>
    <func:result select="f:if($ms &lt; 0.0005, 'under 1 µs',
        f:if($ms &lt; 0.0995, concat(f:integer($ms * 1000), ' µs'), f:time($ms)))"/>
  </func:function>

  <func:function name="f:bytes">
    <xsl:param name="bytes"/>
    <func:result select="f:if($bytes &lt; 1024, concat(f:count($bytes), ' B'),
        f:scaled($bytes div 1024, 1024, 'KiB MiB GiB TiB PiB'))"/>
  </func:function>

  <func:function name="f:bandwidth">
    <xsl:param name="mibps"/>
    <func:result select="concat(f:bytes($mibps * 1048576), f:if(f:is-number($mibps), '/s'))"/>
  </func:function>

  <!-- A signed percentage. -->
  <func:function name="f:change">
    <xsl:param name="percent"/>
    <func:result select="f:if(f:is-number($percent),
        concat(format-number($percent, '+#,##0.0;-#,##0.0'), '%'), $none)"/>
  </func:function>

  <!-- A size as DiskSpd writes it, 512, 4KiB or 1.50KiB, with its number right-aligned in `width`
       and `gap` before the unit. -->
  <func:function name="f:size">
    <xsl:param name="bytes"/>
    <xsl:param name="width" select="0"/>
    <xsl:param name="gap" select="''"/>
    <xsl:variable name="power" select="($bytes &gt;= 1024) + ($bytes &gt;= 1048576)
        + ($bytes &gt;= 1073741824) + ($bytes &gt;= 1099511627776)"/>
    <xsl:variable name="amount" select="$bytes div math:power(1024, $power)"/>
    <xsl:choose>
      <xsl:when test="$power = 0">
        <func:result select="concat(f:integer(f:max($bytes, 0)), f:if($gap, concat($gap, 'B')))"/>
      </xsl:when>
      <xsl:otherwise>
        <func:result select="concat(
            f:right(f:if($amount = floor($amount), f:integer($amount), f:fixed($amount, 2)),
                $width),
            $gap, substring('KMGT', $power, 1), 'iB')"/>
      </xsl:otherwise>
    </xsl:choose>
  </func:function>

  <!-- These align like printf: text wider than its column is kept whole. -->
  <func:function name="f:right">
    <xsl:param name="text"/>
    <xsl:param name="width"/>
    <func:result select="concat(str:padding(($width - string-length($text))
            * ($width &gt; string-length($text))), $text)"/>
  </func:function>

  <func:function name="f:left">
    <xsl:param name="text"/>
    <xsl:param name="width"/>
    <func:result select="concat($text, str:padding(($width - string-length($text))
            * ($width &gt; string-length($text))))"/>
  </func:function>

  <!-- Keeps a user's text, such as a path, from starting a line of its own. -->
  <func:function name="f:one-line">
    <xsl:param name="text"/>
    <func:result select="translate($text, '&#10;&#13;', '  ')"/>
  </func:function>

  <!-- The columns that an indent takes on a terminal. -->
  <func:function name="f:width">
    <xsl:param name="indent"/>
    <func:result select="8 * string-length($indent) - 7 * string-length(translate($indent, $tab, ''))"/>
  </func:function>

  <!-- On one line, and where the width matters, without tabs. -->
  <func:function name="f:flat">
    <xsl:param name="text"/>
    <func:result select="translate(f:one-line($text), f:if($f:columns, $tab), ' ')"/>
  </func:function>

  <!-- As much of a text as fits a width: whole words, unless that would waste half of the line. -->
  <func:function name="f:first-line">
    <xsl:param name="text"/>
    <xsl:param name="width"/>
    <xsl:choose>
      <xsl:when test="string-length($text) &lt;= $width"><func:result select="string($text)"/></xsl:when>
      <xsl:otherwise>
        <xsl:variable name="cut" select="string-length(str:tokenize(
            concat(substring($text, 1, $width + 1), '.'), ' ')[last()]) - 1"/>
        <xsl:variable name="word" select="string-length(substring-before(
            concat(substring($text, $width + 2 - $cut, $width), ' '), ' '))"/>
        <func:result select="substring($text, 1,
            $width - $cut * ($cut &lt; $width and ($cut &lt; $width div 2 or $word &lt; $width - 2)))"/>
      </xsl:otherwise>
    </xsl:choose>
  </func:function>

  <func:function name="f:after-first-line">
    <xsl:param name="text"/>
    <xsl:param name="width"/>
    <xsl:variable name="rest" select="substring($text, string-length(f:first-line($text, $width)) + 1)"/>
    <func:result select="substring($rest, 1 + starts-with($rest, ' '))"/>
  </func:function>

  <!-- A paragraph as whole lines of at most $f:columns. The later ones are indented further, so that
       no text of a user's can start a line. One of over 4,000 characters is cut short. -->
  <func:function name="f:wrap">
    <xsl:param name="text"/>
    <xsl:param name="indent" select="''"/>
    <xsl:param name="later" select="concat($indent, '  ')"/>
    <xsl:variable name="width" select="$f:columns - f:width($indent)"/>
    <xsl:variable name="line" select="f:flat($text)"/>
    <xsl:choose>
      <xsl:when test="not($line)"><func:result select="''"/></xsl:when>
      <xsl:when test="not($f:columns) or string-length($line) &lt;= $width">
        <func:result select="concat($indent, $line, $nl)"/>
      </xsl:when>
      <xsl:when test="string-length($line) &gt; 4000">
        <func:result select="f:wrap(concat(substring($line, 1, 3999), '…'), $indent, $later)"/>
      </xsl:when>
      <xsl:otherwise>
        <func:result select="concat($indent, f:first-line($line, $width), $nl,
            f:wrap(f:after-first-line($line, $width), $later, $later))"/>
      </xsl:otherwise>
    </xsl:choose>
  </func:function>

  <!-- A recorded command line, with quotes around the words that a shell would act on, as in
       p99<2ms. The record does not tell a space inside an argument from one between two. -->
  <func:function name="f:shell">
    <xsl:param name="command"/>
    <xsl:variable name="quote">'</xsl:variable>
    <xsl:variable name="special">'"`\$&amp;|;&lt;&gt;()[]{}*?!#~</xsl:variable>
    <xsl:variable name="words">
      <xsl:for-each select="str:tokenize($command)">
        <word>
          <xsl:value-of select="f:if(translate(., $special, '') = ., ., concat($quote,
             str:replace(string(), string($quote), concat($quote, '\', $quote, $quote)), $quote))"/>
        </word>
      </xsl:for-each>
    </xsl:variable>
    <func:result select="f:join(exsl:node-set($words)/word, ' ')"/>
  </func:function>

  <func:function name="f:plural">
    <xsl:param name="count"/>
    <xsl:param name="noun"/>
    <func:result select="concat(f:count($count), ' ', $noun, f:if($count != 1, 's'))"/>
  </func:function>

  <func:function name="f:join">
    <xsl:param name="nodes"/>
    <xsl:param name="separator" select="', '"/>
    <xsl:variable name="text">
      <xsl:for-each select="$nodes">
        <xsl:if test="position() &gt; 1"><xsl:value-of select="$separator"/></xsl:if>
        <xsl:value-of select="."/>
      </xsl:for-each>
    </xsl:variable>
    <func:result select="string($text)"/>
  </func:function>

  <!-- The first few of a list: "a, b and 7 more". -->
  <func:function name="f:some">
    <xsl:param name="nodes"/>
    <xsl:param name="most"/>
    <xsl:variable name="more" select="count($nodes) - $most"/>
    <func:result select="concat(f:join($nodes[position() &lt;= $most]),
        f:if($more &gt; 0, concat(' and ', f:count($more), ' more')))"/>
  </func:function>
</xsl:stylesheet>
