<?xml version="1.0"?>
<!-- Copies abidw's description, less the enumerators and fields that may be added to the one named
     by `baseline`. abidiff can then refuse every difference. Its own suppressions would hide a
     struct's other changes along with its growth. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
  <xsl:output omit-xml-declaration="yes"/>
  <xsl:param name="baseline"/>
  <xsl:variable name="old" select="document($baseline)"/>

  <xsl:key name="aliases" match="typedef-decl | qualified-type-def" use="@type-id"/>
  <xsl:key name="uses-by-value" use="@type-id"
           match="parameter | return | data-member/var-decl | array-type-def"/>

  <xsl:template match="@* | node()" name="copy">
    <xsl:copy><xsl:apply-templates select="@* | node()"/></xsl:copy>
  </xsl:template>

  <xsl:template match="enumerator">
    <xsl:if test="@name = $old//enumerator/@name"><xsl:call-template name="copy"/></xsl:if>
  </xsl:template>

  <!-- No program knows the inside of a type that was opaque. -->
  <xsl:template match="class-decl">
    <xsl:variable name="opaque"
                  select="$old//class-decl[@name = current()/@name and @is-declaration-only]"/>
    <xsl:choose>
      <xsl:when test="$opaque">
        <xsl:copy><xsl:copy-of select="$opaque/@*"/><xsl:copy-of select="@id"/></xsl:copy>
      </xsl:when>
      <xsl:otherwise><xsl:call-template name="copy"/></xsl:otherwise>
    </xsl:choose>
  </xsl:template>

  <!-- A struct that starts with `size` may grow, unless something holds or passes it by value.
       A new field in the old padding is no addition: old programs leave rubbish there. -->
  <xsl:template match="class-decl[data-member[1]/var-decl/@name = 'size']">
    <xsl:variable name="old-size" select="$old//class-decl[@name = current()/@name]/@size-in-bits"/>
    <xsl:variable name="aliases" select="key('aliases', @id)"/>
    <xsl:variable name="names" select=". | $aliases | key('aliases', $aliases/@id)"/>
    <xsl:choose>
      <xsl:when test="@size-in-bits > $old-size and not(key('uses-by-value', $names/@id))">
        <xsl:copy>
          <xsl:copy-of select="@*"/>
          <xsl:copy-of select="$old-size"/>
          <xsl:copy-of select="data-member[$old-size > @layout-offset-in-bits]"/>
        </xsl:copy>
      </xsl:when>
      <xsl:otherwise><xsl:call-template name="copy"/></xsl:otherwise>
    </xsl:choose>
  </xsl:template>
</xsl:stylesheet>
