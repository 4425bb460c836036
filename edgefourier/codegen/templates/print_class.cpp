static void print_class(unsigned label)
{
    const char *name = {{ name }}_name(&state, EDGEF_LABEL, 1u + label);

    if (!name) {
        Serial.print(F("new class"));
        return;
    }
#if defined(__AVR__) || defined(ESP8266)
    Serial.print(reinterpret_cast<const __FlashStringHelper *>(name));
#else
    Serial.print(name);
#endif
}
