<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom" xml:lang="{{ language }}">
  <id>{{ id }}</id>
  <title>Your front page</title>
  <updated>{{ now }}</updated>
  <author><name>PerDucer</name></author>
  <link rel="self" type="application/atom+xml" href="{{ page }}/atom"/>
  <link rel="alternate" type="text/html" href="{{ page }}"/>
  {% for item in items %}
  <entry>
    <id>{{ item.id }}</id>
    <title type="text">{{ item.headline }}</title>
    <updated>{{ item.updated }}</updated>
    {% if item.published %}<published>{{ item.published }}</published>{% endif %}
    {% if item.site %}<author><name>{{ item.site }}</name></author>{% endif %}
    {% if item.href %}<link rel="alternate" type="text/html" href="{{ item.href }}"/>{% endif %}
    {% if item.lead %}<summary type="text">{{ item.lead }}</summary>{% endif %}
    <content type="html">
      {%- filter forceescape -%}
      <p>{{ item.lead or item.headline }}</p>
      {%- if item.highlight %}<p><b>Also in this story</b></p><blockquote><p>{{ item.highlight }}</p></blockquote>{% endif %}
      {%- endfilter -%}
    </content>
  </entry>
  {% endfor %}
</feed>
